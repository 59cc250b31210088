#include "graph/json_text.hpp"

#include <iconv.h>

#include <cmath>
#include <opdock/cpp/error.hpp>
#include <set>

#include "support/files.hpp"
#include "support/names.hpp"

namespace od::rt {
namespace {

constexpr size_t kDeepestNesting = 32;
// Far more than a graph of the most nodes has. They bound the time and memory of a refusal.
constexpr size_t kMostKeys = 1024;
constexpr size_t kMostParts = 1'000'000;

// Goes through the text, and fills `root` if there is one. The first time through there is none, so
// that a refusal takes little memory.
class Parser final : public Json::json_sax_t {
 public:
  explicit Parser(Json* root) : root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return count() && add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return enter(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return enter(Json::value_t::array); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    std::set<std::string>& keys = open_.back().keys;
    if (!keys.insert(name).second) fail(OD_ERROR_DATA, "field '", name, "' is given twice");
    if (keys.size() > kMostKeys) {
      fail(OD_ERROR_DATA, "an object has more than ", kMostKeys, " fields");
    }
    key_ = std::move(name);
    return count();
  }

  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // "[json.exception.parse_error.101] parse error at line 1, column 2: ...; last read: ..."
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    fail(OD_ERROR_DATA,
         "it is not JSON: ", message.substr(0, std::min<size_t>(message.find("; last read"), 200)));
  }

 private:
  bool count() {
    if (++parts_ > kMostParts) {
      fail(OD_ERROR_DATA, "it has more than ", kMostParts, " objects, lists and strings");
    }
    return true;
  }
  Json* next_place() {
    if (root_ == nullptr || open_.empty()) return root_;
    Json& parent = *open_.back().value;
    return parent.is_array() ? &parent.emplace_back() : &parent[key_];
  }
  template <class Value>
  bool add(Value value) {
    if (Json* place = next_place()) *place = std::move(value);
    return true;
  }
  bool enter(Json::value_t type) {
    if (open_.size() == kDeepestNesting) {
      fail(OD_ERROR_DATA, "it is nested more than ", kDeepestNesting, " deep");
    }
    Json* place = next_place();
    if (place != nullptr) *place = Json(type);
    open_.push_back({place, {}});
    return count();
  }
  bool leave() {
    open_.pop_back();
    return true;
  }

  struct Open {
    Json* value;
    std::set<std::string> keys;
  };

  Json* root_;
  std::vector<Open> open_;
  std::string key_;
  size_t parts_ = 0;
};

// As Windows' tools write it, with a byte-order mark.
std::string from_utf16(std::string_view text) {
  std::string converted(2 * text.size(), '\0');
  char* from = const_cast<char*>(text.data());
  char* to = converted.data();
  size_t left = text.size(), room = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) fail_file("convert UTF-16");
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  if (left != 0) fail(OD_ERROR_DATA, "it is not UTF-16 at byte ", text.size() - left);
  converted.resize(converted.size() - room);
  return converted;
}

void empty(Json& value) noexcept {  // NOLINT(misc-no-recursion): the nesting is limited
  if (auto* list = value.get_ptr<Json::array_t*>()) {
    for (Json& item : *list) empty(item);
    list->clear();
  } else if (auto* object = value.get_ptr<Json::object_t*>()) {
    for (auto& entry : *object) empty(entry.second);
    object->clear();
  }
}

std::string field(const char* name) { return text("field '", name, "'"); }

}  // namespace

Document::Document(std::string_view text) {
  std::string converted;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    text = converted = from_utf16(text);
  try {
    for (Json* root : {static_cast<Json*>(nullptr), &root_}) {
      Parser parser(root);
      Json::sax_parse(text, &parser);
    }
  } catch (...) {
    empty(root_);
    throw;
  }
}

Document::~Document() { empty(root_); }

bool is_text(const Json& value, std::string_view text) {
  const auto* string = value.get_ptr<const std::string*>();
  return string != nullptr && *string == text;
}

void refuse_json(std::string_view subject, const Json& value, std::string_view expected) {
  const char* kind = value.is_object() ? "an object" : (value.is_array() ? "a list" : "a string");
  const bool is_short = value.is_primitive() &&
                        (!value.is_string() || value.get_ref<const std::string&>().size() < 64);
  fail(OD_ERROR_DATA, subject, " is ", is_short ? value.dump() : kind, "; expected ", expected);
}

const std::string& string_of(const Json& value, std::string_view subject) {
  const auto* string = value.get_ptr<const std::string*>();
  if (string == nullptr) refuse_json(subject, value, "a string");
  if (string->find('\0') != std::string::npos) fail(OD_ERROR_DATA, subject, " has a zero byte");
  return *string;
}

Fields::Fields(const Json& object) : object_(object) {
  if (!object.is_object()) refuse_json("it", object, "an object");
}

void Fields::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, value] : object_.get_ref<const Json::object_t&>()) {
    if (std::ranges::count(names, name) != 0) continue;
    fail(OD_ERROR_DATA, "unknown field '", name, "'; ", suggest(name, names));
  }
}

const Json* Fields::find(const char* name) const {
  const auto found = object_.find(name);
  return found != object_.end() && !found->is_null() ? &*found : nullptr;
}

const Json& Fields::get(const char* name) const {
  const Json* found = find(name);
  if (found == nullptr) fail(OD_ERROR_DATA, field(name), " is missing");
  return *found;
}

const std::string& Fields::string(const char* name) const {
  return string_of(get(name), field(name));
}

uint32_t Fields::count(const char* name) const {
  const Json& value = get(name);
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > UINT32_MAX || number != std::trunc(number)) {
    refuse_json(field(name), value, "a whole number from 0 to 2^32 - 1");
  }
  return static_cast<uint32_t>(number);
}

const Json::array_t& Fields::list(const char* name) const {
  static const Json::array_t none;
  const Json* value = find(name);
  if (value == nullptr) return none;
  if (!value->is_array()) refuse_json(field(name), *value, "a list");
  return value->get_ref<const Json::array_t&>();
}

}  // namespace od::rt
