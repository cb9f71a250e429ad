/* Moved. */
#include "code/elf/elf_file.h"
