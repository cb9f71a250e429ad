// Spends its time in two overloads and a template.
#include "../workloads/spin.h"

namespace ns {

template <class T> struct Box {
	NOINLINE void run(T) { SPIN(15000000); }
};

NOINLINE void over(int) { SPIN(15000001); }
NOINLINE void over(double) { SPIN(15000002); }

}

int main()
{
	ns::Box<long>().run(1);
	ns::over(1);
	ns::over(1.0);
}
