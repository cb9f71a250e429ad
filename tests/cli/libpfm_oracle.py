"""Prints every name of one libpfm4 PMU, with its config and config1, as JSON."""
import ctypes as c
import json
import sys

OS_PERF_EVENT, USER_AND_KERNEL, UNIT_MASK = 1, 9, 1


def record(**fields):
    return type("Record", (c.Structure,), {"_fields_": list(fields.items())})


HEAD = dict(name=c.c_char_p, description=c.c_char_p, equivalent=c.c_char_p, size=c.c_size_t,
            code=c.c_uint64)
Event = record(**HEAD, pmu=c.c_int, type=c.c_int, index=c.c_int, attributes=c.c_int, rest=c.c_int64)
Attribute = record(**HEAD, type=c.c_int, rest=c.c_int * 5)
Pmu = record(name=c.c_char_p, description=c.c_char_p, size=c.c_size_t, id=c.c_int, type=c.c_int,
             events=c.c_int, first=c.c_int, rest=c.c_int * 4)
Request = record(attr=c.c_void_p, name=c.c_void_p, size=c.c_size_t, rest=c.c_int * 4)


def names(pfm, wanted):
    for number in range(2000):
        pmu = Pmu()
        if pfm.pfm_get_pmu_info(number, c.byref(pmu)) or pmu.name.decode() != wanted:
            continue
        index = pmu.first
        while index >= 0:
            event = Event()
            assert pfm.pfm_get_event_info(index, 0, c.byref(event)) == 0
            yield event.name
            for i in range(event.attributes):
                mask = Attribute()
                assert pfm.pfm_get_event_attr_info(index, i, 0, c.byref(mask)) == 0
                if mask.type == UNIT_MASK:
                    yield event.name + b":" + mask.name
            index = pfm.pfm_get_event_next(index)


def encode(pfm, name):
    attr = (c.c_uint64 * 32)()
    request = Request(c.addressof(attr))
    if pfm.pfm_get_os_event_encoding(name, USER_AND_KERNEL, OS_PERF_EVENT, c.byref(request)):
        return None
    return attr[1], attr[7]


if __name__ == "__main__":
    library = c.CDLL("libpfm.so.4")
    library.pfm_initialize()
    json.dump({name.decode(): encode(library, name) for name in names(library, sys.argv[1])},
              sys.stdout)
