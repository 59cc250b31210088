// Attribute values: reading them from text or typed values, and checking them against a descriptor.
#pragma once

#include <opdock/descriptor.h>

#include <opdock/cpp/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace od::rt {

// A checked value that owns its text and lists.
class Value {
 public:
  explicit Value(const od_attr_desc& desc);  // OD_VALUE_NONE

  static Value parse(const od_attr_desc& desc, std::string_view text);
  static Value convert(const od_attr_desc& desc, const od_value& given);

  [[nodiscard]] bool is_set() const { return value_.type != OD_VALUE_NONE; }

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

 private:
  explicit Attrs(const od_op_desc& op);
  size_t claim(std::string_view name);
  void complete();

  Items<od_attr_desc> descs_;
  std::vector<Value> values_;
  std::vector<const od_value*> list_;
};

}  // namespace od::rt
