// JSON from a file that is not trusted.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace od::rt {

using Json = nlohmann::json;

// Json's destructor allocates unless its lists and objects are empty, and so would end the process
// when memory runs out. This owner empties them first.
class Document {
 public:
  // UTF-8, or UTF-16 with a byte-order mark. Refuses a repeated key, and what is over a limit.
  explicit Document(std::string_view text);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  [[nodiscard]] const Json& root() const { return root_; }

 private:
  Json root_;
};

// Json's own comparison allocates, and may not throw.
bool is_text(const Json& value, std::string_view text);

// Throws that `subject` is something else than expected.
[[noreturn]] void refuse_json(std::string_view subject, const Json& value,
                              std::string_view expected);

// The fields of an object. Each function names the field that it refuses.
class Fields {
 public:
  explicit Fields(const Json& object);

  void allow_only(std::initializer_list<std::string_view> names) const;

  // Null where it is missing or null.
  [[nodiscard]] const Json* find(const char* name) const;
  [[nodiscard]] const Json& get(const char* name) const;
  [[nodiscard]] const std::string& string(const char* name) const;
  [[nodiscard]] uint32_t count(const char* name) const;
  // Empty where it is missing.
  [[nodiscard]] const Json::array_t& list(const char* name) const;

 private:
  const Json& object_;
};

// Without a zero byte.
const std::string& string_of(const Json& value, std::string_view subject);

}  // namespace od::rt
