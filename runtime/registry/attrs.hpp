// Attribute values: reading them from text or typed values, and checking them against a descriptor.
#pragma once

#include <opdock/descriptor.h>

#include <algorithm>
#include <opdock/cpp/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace od::rt {

inline bool is_list(const od_attr_desc& desc) {
  return desc.type == OD_VALUE_INTS || desc.type == OD_VALUE_FLOATS;
}
inline bool is_variable(const od_attr_desc& desc) { return (desc.flags & OD_ATTR_VARIABLE) != 0; }

// Each throws unless the attribute takes that: a number, which may be one of several; a list's
// length; or being left out of a call.
void check_number(const od_attr_desc& desc, long double number, bool is_one_of_several);
void check_count(const od_attr_desc& desc, int64_t count);
void check_absence(const od_attr_desc& desc);

// A checked value that owns its text and lists.
class Value {
 public:
  explicit Value(const od_attr_desc& desc);  // OD_VALUE_NONE

  static Value parse(const od_attr_desc& desc, std::string_view text);
  static Value convert(const od_attr_desc& desc, const od_value& given);

  [[nodiscard]] bool is_set() const { return value_.type != OD_VALUE_NONE; }
  [[nodiscard]] bool is_default() const;

  // Points into this object, until it is moved.
  const od_value* link();

 private:
  void set_text(std::string_view given);
  void finish();

  const od_attr_desc* desc_;
  od_value value_;
  std::string text_;
  std::vector<int64_t> integers_;
  std::vector<double> reals_;
};

// Every attribute of an operator, with defaults for those that were not given.
class Attrs {
 public:
  Attrs(const od_op_desc& op, std::string_view text);
  Attrs(const od_op_desc& op, std::span<const od_value* const> given);
  Attrs(Attrs&&) = default;

  // Ends with nullptr.
  [[nodiscard]] const od_value* const* list() const { return list_.data(); }
  // The same with OD_VALUE_NONE for each that is variable, on which no state may depend.
  [[nodiscard]] const od_value* const* fixed_list() const { return fixed_list_.data(); }
  [[nodiscard]] bool are_defaults() const {
    return std::ranges::all_of(values_, &Value::is_default);
  }

 private:
  explicit Attrs(const od_op_desc& op);
  size_t claim(std::string_view name);
  void complete();

  Items<od_attr_desc> descs_;
  std::vector<Value> values_, blanks_;
  std::vector<const od_value*> list_, fixed_list_;
};

}  // namespace od::rt
