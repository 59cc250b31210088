#include "loader/tar/members.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <opdock/cpp/error.hpp>
#include <optional>
#include <unordered_map>
#include <utility>

namespace od::rt::tar {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kBlock = 512, kLongestExtension = 1 << 20;

std::string_view up_to_zero(std::string_view field) { return field.substr(0, field.find('\0')); }

std::optional<int64_t> number_in(std::string_view digits, int base) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  const bool is_whole = error == std::errc() && end == digits.end() && value >= 0;
  return is_whole ? std::optional(value) : std::nullopt;
}

// Octal between spaces; or after a high bit, as GNU has it for large sizes, binary.
std::optional<int64_t> header_number(std::string_view field) {
  if (field.starts_with("\x80\0\0\0\0"sv)) {
    int64_t value = 0;
    for (const char byte : field.substr(5)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  field = up_to_zero(field);
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  return field.empty() ? 0 : number_in(field.substr(0, field.find(' ')), 8);
}

// Old archivers summed signed bytes.
bool has_right_sum(std::string_view header) {
  int64_t plain = 0, with_signs = 0;
  for (size_t at = 0; at < header.size(); ++at) {
    const char byte = at >= 148 && at < 156 ? ' ' : header[at];
    plain += static_cast<uint8_t>(byte);
    with_signs += static_cast<int8_t>(byte);
  }
  const std::optional<int64_t> stated = header_number(header.substr(148, 8));
  return stated == plain || stated == with_signs;
}

[[noreturn]] void refuse_start(std::string_view head) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kPackers{{{"\x1F\x8B", "gzip"},
                                                                     {"BZh", "bzip2"},
                                                                     {"\xFD\x37zXZ", "xz"},
                                                                     {"\x28\xB5\x2F\xFD", "zstd"},
                                                                     {"\x04\x22\x4D\x18", "lz4"}}};
  for (const auto& [mark, name] : kPackers) {
    if (!head.starts_with(mark)) continue;
    fail(OD_ERROR_UNSUPPORTED, "it is compressed by ", name,
         ", so its samples cannot be read in any order; unpack it to a plain .tar with ", name,
         " -d");
  }
  fail(OD_ERROR_DATA, head.starts_with("PK") ? "it is a zip archive" : "it is no tar archive");
}

class Lister {
 public:
  Lister(int64_t size, const Read& read) : size_(size), read_(read) {}

  // Blocks of zeros end an archive, but another may follow, as after `cat`.
  Listing list() && {
    bool has_ended = false;
    for (int64_t at = 0; at < size_ && made_.damage.empty();) {
      const std::string header(bytes_at(at, std::min(kBlock, size_ - at)));
      if (header.find_first_not_of('\0') == std::string::npos) {
        has_ended = true;
        at += kBlock;
      } else if (header.size() == kBlock && has_right_sum(header)) {
        has_ended = false;
        at = take(header, at + kBlock);
      } else if (at == 0) {
        refuse_start(header);
      } else {
        stop(header.size() < kBlock ? "is truncated" : "has a damaged header");
      }
    }
    if (!has_ended && made_.damage.empty()) stop("is truncated");
    return std::move(made_);
  }

 private:
  // What headers before a member's own say of it.
  struct Extensions {
    std::optional<std::string> name, link;
    std::optional<int64_t> bytes;
    bool is_sparse = false;
  };

  void stop(const char* why) {
    made_.damage = text("the archive ", why,
                        made_.members.empty() ? " before its first file"
                                              : text(" after ", made_.members.back().name));
  }

  // One read serves a small member and the headers around it.
  std::string_view bytes_at(int64_t offset, int64_t count) {
    if (offset < held_from_ || offset + count > held_from_ + std::ssize(held_)) {
      held_.resize(std::min(std::max(count, 8 * kBlock), size_ - offset));
      read_(held_from_ = offset, held_);
    }
    return std::string_view(held_).substr(offset - held_from_, count);
  }

  // Returns where the next header is.
  int64_t take(std::string_view header, int64_t data) {
    const char type = header[156];
    const bool extends = "LKxXg"sv.find(type) != std::string_view::npos;
    std::optional<int64_t> bytes = header_number(header.substr(124, 12));
    if (!extends && next_.bytes) bytes = next_.bytes;
    if (type >= '1' && type <= '6') bytes = 0;
    // A GNU sparse file's map may go on in further blocks.
    for (bool goes_on = type == 'S' && header[482] != 0; goes_on && data + kBlock <= size_;
         data += kBlock) {
      goes_on = bytes_at(data, kBlock)[504] != 0;
    }
    if (!bytes || (extends && *bytes > kLongestExtension)) {
      stop("has a damaged header");
      return size_;
    }
    const bool is_whole = *bytes <= size_ - data;
    if (!extends) {
      add(header,
          {{}, data, is_whole ? *bytes : 0, is_whole ? nullptr : "the archive is truncated in it"});
    } else if (is_whole && type != 'g') {
      extend(type, bytes_at(data, *bytes));
    }
    return is_whole ? data + (*bytes + kBlock - 1) / kBlock * kBlock : size_;
  }

  // A PAX record is its length in decimal, a space, a key, "=", a value and a line break.
  void extend(char type, std::string_view data) {
    if (type == 'L' || type == 'K') {
      (type == 'L' ? next_.name : next_.link) = up_to_zero(data);
      return;
    }
    while (!data.empty() && data[0] != '\0') {
      const size_t space = data.find(' '), equals = data.find('=');
      const auto length = static_cast<size_t>(number_in(data.substr(0, space), 10).value_or(0));
      if (length > data.size() || space > equals || equals >= length || equals + 1 == length) {
        stop("has a damaged header");
        return;
      }
      const std::string_view key = data.substr(space + 1, equals - space - 1);
      const std::string_view value = data.substr(equals + 1, length - equals - 2);
      if (key == "GNU.sparse.name" || (key == "path" && !next_.name)) next_.name = value;
      if (key == "linkpath") next_.link = value;
      if (key == "size") next_.bytes = number_in(value, 10);
      next_.is_sparse = next_.is_sparse || key.starts_with("GNU.sparse.");
      data.remove_prefix(length);
    }
  }

  void add(std::string_view header, Member member) {
    const Extensions more = std::exchange(next_, {});
    const char type = header[156];
    const bool has_prefix = header.substr(257).starts_with("ustar\0"sv) && header[345] != '\0';
    member.name = more.name ? *more.name
                            : text(has_prefix ? text(up_to_zero(header.substr(345, 155)), "/") : "",
                                   up_to_zero(header.substr(0, 100)));
    if ("\0"
        "0127S"sv.find(type) == std::string_view::npos ||
        member.name.ends_with('/'))
      return;
    if (type == 'S' || more.is_sparse) member.problem = "it is stored as a sparse file";
    if (type == '2') member.problem = "it is a symbolic link; make the archive with --dereference";
    if (type == '1') follow(member, more.link.value_or(text(up_to_zero(header.substr(157, 100)))));
    made_.members.push_back(std::move(member));
  }

  void follow(Member& link, const std::string& target) {
    for (; named_ < made_.members.size(); ++named_) places_[made_.members[named_].name] = named_;
    const auto found = places_.find(target);
    if (found == places_.end()) {
      link.problem = "it is a link to a file that the archive lacks";
      return;
    }
    const Member& original = made_.members[found->second];
    link = {std::move(link.name), original.offset, original.bytes, original.problem};
  }

  const int64_t size_;
  const Read& read_;
  std::string held_;
  int64_t held_from_ = 0;
  Extensions next_;
  Listing made_;
  std::unordered_map<std::string, size_t> places_;  // of the first `named_` members
  size_t named_ = 0;
};

}  // namespace

Listing list_members(int64_t size, const Read& read) { return Lister(size, read).list(); }

}  // namespace od::rt::tar
