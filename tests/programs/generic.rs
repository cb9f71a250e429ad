// Spends its time in a method of a generic type.
struct Boxed<T>(T);

impl<T> Boxed<T> {
    #[inline(never)]
    fn run(&self) {
        for turn in 0..100_000_000u64 {
            unsafe { std::ptr::read_volatile(&turn) };
        }
    }
}

fn main() {
    Boxed(1u32).run();
}
