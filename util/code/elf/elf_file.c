/* Opens ELF files and images, and notices when a mapped file is overwritten. */
#include "code/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "code/elf/build_id.h"

/* Linkers write a handful of segments, and every symbol is looked up among them. */
#define MAX_SEGMENTS 256
/* A file's first bytes hold the ELF header, the sizes of the segments and the build id. */
#define HEAD_BYTES 1024

static struct elf_file *elf_file_new(void)
{
	elf_version(EV_CURRENT);
	return xcalloc(1, sizeof(struct elf_file));
}

static bool read_headers(struct elf_file *file)
{
	const void *id;
	size_t count;

	if (elf_kind(file->elf) != ELF_K_ELF || elf_getphdrnum(file->elf, &count) != 0)
		return false;
	for (size_t i = 0; i < count && file->segments.len < MAX_SEGMENTS; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(file->elf, (int)i, &header))
			break;
		if (header.p_type == PT_LOAD)
			vector_push(&file->segments,
				    (struct elf_segment){ header.p_vaddr, header.p_offset,
							  header.p_filesz });
	}

	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (id_size > 0)
		file->build_id = build_id_from_bytes(id, id_size);
	return true;
}

static uint64_t hash_head(const struct elf_file *file)
{
	return hash_bytes(file->mapping, MIN(file->status.st_size, HEAD_BYTES));
}

/*
 * Names are read in place, and one that is overwritten may lose its end. With a private copy of the
 * last page, which has the section headers and so some zeros, it still ends within the mapping.
 */
static void copy_last_page(const struct elf_file *file)
{
	size_t size = page_bytes();
	char *last = (char *)(uintptr_t)file->mapping + (file->status.st_size - 1) / size * size;

	/* libelf reads what it cannot map into the heap. */
	if ((uintptr_t)file->mapping % size || last == file->mapping)
		return;

	OWNED_MEMORY char *copy = memcpy(xmalloc(size), last, size);

	if (mmap(last, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == last)
		memcpy(last, copy, size);
}

static struct elf_file *open_descriptor(int fd, const struct stat *status, const char *path,
					bool keeps_descriptor)
{
	struct elf_file *file = elf_file_new();

	file->status = *status;
	file->path = xstrdup(path);
	errno = 0;
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/*
	 * ELF_C_FDREAD lets go of the descriptor, and reads only what could not be mapped. libelf
	 * would leak any piece that it had read before that.
	 */
	if (elf_kind(file->elf) == ELF_K_ELF &&
	    (keeps_descriptor || elf_cntl(file->elf, ELF_C_FDREAD) == 0) && read_headers(file)) {
		file->mapping = elf_rawfile(file->elf, NULL);
		if (file->mapping) {
			file->head_hash = hash_head(file);
			copy_last_page(file);
		}
		return file;
	}

	int cause = errno_is_transient(errno) ? errno : ENOEXEC;

	elf_file_free(file);
	errno = cause;
	return NULL;
}

struct elf_file *elf_file_open(const char *path)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);

	return fd < 0 ? NULL : open_descriptor(fd, &status, path, false);
}

struct elf_file *elf_file_open_with_descriptor(const char *path, int *fd)
{
	struct stat status;

	*fd = file_open_regular(path, &status);
	return *fd < 0 ? NULL : open_descriptor(*fd, &status, path, true);
}

uint64_t elf_file_modified_ns(const struct elf_file *file)
{
	return timespec_ns(file->status.st_mtim);
}

bool elf_file_is_as(const struct elf_file *file, const struct stat *status)
{
	const struct stat *own = &file->status;

	return own->st_dev == status->st_dev && own->st_ino == status->st_ino &&
	       own->st_size == status->st_size && own->st_mtim.tv_sec == status->st_mtim.tv_sec &&
	       own->st_mtim.tv_nsec == status->st_mtim.tv_nsec;
}

/* The path may no longer lead to the file, so its first bytes are compared too. */
bool elf_file_is_cut_short(const struct elf_file *file)
{
	GElf_Ehdr header;
	size_t size = 0;

	return elf_rawfile(file->elf, &size) && gelf_getehdr(file->elf, &header) &&
	       (header.e_shoff > size ||
		(uint64_t)header.e_shnum * header.e_shentsize > size - header.e_shoff);
}

bool elf_file_has_changed(const struct elf_file *file)
{
	struct stat now;

	if (!file || !file->mapping)
		return false;
	if (stat(file->path, &now) == 0 && now.st_dev == file->status.st_dev &&
	    now.st_ino == file->status.st_ino && !elf_file_is_as(file, &now))
		return true;
	return hash_head(file) != file->head_hash;
}

struct elf_file *elf_file_copy(const struct elf_file *file, const char *path)
{
	OWNED(elf_file) *copy = elf_file_new();
	OWNED_FD int fd = file_open_regular(path, &copy->status);
	ssize_t size = file->status.st_size;

	if (fd < 0)
		return NULL;
	copy->image = xmalloc(size);
	if (read(fd, copy->image, size) != size || fstat(fd, &copy->status) != 0 ||
	    !elf_file_is_as(file, &copy->status))
		return NULL;
	copy->elf = elf_memory(copy->image, size);
	return read_headers(copy) ? take(&copy) : NULL;
}

struct elf_file *elf_file_share(struct elf_file *file)
{
	file->other_owners++;
	return file;
}

struct elf_file *elf_file_open_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;

	/* The section headers end the image. It is copied because libelf may write to memory. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return elf_file_from_image(memcpy(xmalloc(size), header, size), size);
}

struct elf_file *elf_file_from_image(void *image, size_t size)
{
	OWNED(elf_file) *file = elf_file_new();

	file->image = image;
	file->elf = elf_memory(file->image, size);
	return read_headers(file) ? take(&file) : NULL;
}

void elf_file_free(struct elf_file *file)
{
	if (!file || file->other_owners--)
		return;
	elf_end(file->elf);
	vector_for_each(void *, contents, &file->unpacked)
		free(*contents);
	vector_release(&file->unpacked);
	vector_release(&file->segments);
	free(file->image);
	free(file->path);
	free(file);
}

Elf_Scn *elf_next_section(Elf *elf, Elf_Scn *section, const char *prefix, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		const char *name = elf_strptr(elf, names, header->sh_name);

		if (name && str_after(name, prefix))
			return section;
	}
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;

		const char *found = elf_strptr(file->elf, names, header.sh_name);

		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

struct cursor elf_file_contents(const struct elf_file *file, const char *name)
{
	const Elf_Data *data = elf_getdata(elf_file_section(file, name), NULL);

	if (!data || !data->d_buf)
		return (struct cursor){ .failed = true };

	bool is_little = elf_getident(file->elf, NULL)[EI_DATA] == ELFDATA2LSB;

	return cursor_over(data->d_buf, data->d_size, is_little != (BYTE_ORDER == LITTLE_ENDIAN));
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

bool elf_file_has_fixed_addresses(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_type == ET_EXEC;
}

const char *elf_file_loader(const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".interp");
	const Elf_Data *path = section ? elf_getdata(section, NULL) : NULL;

	return path && path->d_buf && memchr(path->d_buf, '\0', path->d_size) ? path->d_buf : NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_vaddr, uint64_t *file_offset)
{
	vector_for_each(const struct elf_segment, segment, &file->segments) {
		if (elf_vaddr - segment->elf_vaddr < segment->size) {
			*file_offset = elf_vaddr - segment->elf_vaddr + segment->file_offset;
			return true;
		}
	}
	return false;
}

bool elf_file_vaddr_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_vaddr)
{
	vector_for_each(const struct elf_segment, segment, &file->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*elf_vaddr = file_offset - segment->file_offset + segment->elf_vaddr;
			return true;
		}
	}
	return false;
}

/* On btrfs and overlayfs, stat() and a mapping give different numbers for one file. */
static bool is_mapped_as(const struct elf_file *file, uint64_t device, uint64_t inode)
{
	OWNED_MEMORY char *start = xasprintf("%08lx-", (unsigned long)elf_rawfile(file->elf, NULL));
	OWNED_MEMORY char *numbers = xasprintf(" %02x:%02x %llu ", major(device), minor(device),
					       (unsigned long long)inode);
	SCOPED(strbuf) maps = { 0 };

	if (!file_read("/proc/self/maps", &maps))
		return false;
	for (char *rest = maps.at, *line; (line = strsep(&rest, "\n"));) {
		if (strncmp(line, start, strlen(start)) == 0)
			return strstr(line, numbers) != NULL;
	}
	return false;
}

bool elf_file_has_inode(const struct elf_file *file, uint64_t device, uint64_t inode)
{
	return (file->status.st_dev == device && file->status.st_ino == inode) ||
	       is_mapped_as(file, device, inode);
}
