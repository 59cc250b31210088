// Shared libraries as ELF files.
#include <link.h>

#include <cstring>
#include <istream>
#include <opdock/cpp/error.hpp>
#include <vector>

#include "platform.hpp"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT: the linker's name for our own ELF header

namespace od::platform {
namespace {

struct Sections {
  explicit Sections(std::string_view whole) : file(whole) {
    if (!file.starts_with(ELFMAG)) fail(OD_ERROR_DATA, "it is not a shared library (ELF)");
    std::memcpy(&header, part(0, sizeof header).data(), sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr) ||
        header.e_shstrndx >= header.e_shnum || header.e_shnum >= SHN_LORESERVE - 1)
      fail(OD_ERROR_DATA, "it has no table of 64-bit sections");
    const std::string_view bytes = part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    table.resize(header.e_shnum);
    std::memcpy(table.data(), bytes.data(), bytes.size());
    names = part(table[header.e_shstrndx].sh_offset, table[header.e_shstrndx].sh_size);
  }

  [[nodiscard]] std::string_view part(uint64_t offset, uint64_t count) const {
    if (offset > file.size() || count > file.size() - offset)
      fail(OD_ERROR_DATA, "the file is truncated");
    return file.substr(offset, count);
  }

  Elf64_Shdr* find(std::string_view name) {
    for (Elf64_Shdr& section : table) {
      const std::string_view rest = names.substr(std::min<size_t>(section.sh_name, names.size()));
      if (rest.substr(0, rest.find('\0')) == name) return &section;
    }
    return nullptr;
  }

  std::string_view file, names;
  Elf64_Ehdr header{};
  std::vector<Elf64_Shdr> table;
};

}  // namespace

void check_library(std::istream& file, int64_t bytes) {
  const auto read = [&file](auto& into) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&into), sizeof(into)));
  };
  const auto need_bytes = [bytes](uint64_t offset, uint64_t count) {
    const auto size = static_cast<uint64_t>(bytes);
    if (offset <= size && count <= size - offset) return;
    fail(OD_ERROR_PLUGIN, "the file is truncated: it has ", bytes, " bytes, and needs ",
         offset + count);
  };
  ElfW(Ehdr) header{};
  read(header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    fail(OD_ERROR_PLUGIN, bytes == 0 ? "the file is empty" : "it is not a shared library (ELF)");
  }
  need_bytes(0, sizeof(header));
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_machine != __ehdr_start.e_machine) {
    fail(OD_ERROR_PLUGIN, "it was built for another kind of processor (ELF machine ",
         header.e_machine, "; this one is ", __ehdr_start.e_machine, ")");
  }
  if (header.e_type != ET_DYN)
    fail(OD_ERROR_PLUGIN, "it is not a shared library; link with -shared");
  need_bytes(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  need_bytes(header.e_phoff, uint64_t{header.e_phnum} * sizeof(ElfW(Phdr)));
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  ElfW(Phdr) segment{};
  for (int at = 0; at < header.e_phnum && read(segment); ++at) {
    need_bytes(segment.p_offset, segment.p_filesz);
  }
}

std::optional<std::string_view> read_section(std::string_view file, std::string_view name) {
  Sections sections(file);
  const Elf64_Shdr* found = sections.find(name);
  if (found == nullptr) return {};
  return sections.part(found->sh_offset, found->sh_size);
}

// What changes is appended, so that nothing else moves.
std::string with_section(std::string_view file, std::string_view name, std::string_view contents) {
  Sections sections(file);
  std::string made(file);
  const auto append = [&](Elf64_Shdr& section, std::string_view bytes) {
    section.sh_offset = made.size();
    section.sh_size = bytes.size();
    made += bytes;
  };
  Elf64_Shdr* own = sections.find(name);
  if (own == nullptr) {
    own = &sections.table.emplace_back();
    own->sh_name = static_cast<uint32_t>(sections.names.size());
    own->sh_type = SHT_PROGBITS;
    own->sh_addralign = 1;
  }
  append(*own, contents);
  append(sections.table[sections.header.e_shstrndx],
         std::string(sections.names).append(name) + '\0');
  made.resize((made.size() + 7) / 8 * 8);
  sections.header.e_shoff = made.size();
  sections.header.e_shnum = static_cast<uint16_t>(sections.table.size());
  made.append(reinterpret_cast<const char*>(sections.table.data()),
              sections.table.size() * sizeof(Elf64_Shdr));
  std::memcpy(made.data(), &sections.header, sizeof sections.header);
  return made;
}

}  // namespace od::platform
