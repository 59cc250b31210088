#include "registry/attrs.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <opdock/cpp/dtype.hpp>
#include <utility>

#include "support/failure.hpp"
#include "support/names.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

const char* type_name(int32_t type) {
  constexpr std::array kNames{
      "nothing",  "true or false", "an integer",         "a number",
      "a string", "a dtype",       "a list of integers", "a list of numbers"};
  return static_cast<size_t>(type) < kNames.size() ? kNames[type] : "a value of an unknown type";
}

template <class... Parts>
[[noreturn]] void refuse(od_status code, const od_attr_desc& desc, const Parts&... parts) {
  fail(code, "attribute '", desc.name, "' ", parts...);
}

std::string_view trimmed(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(kSpaces), word.size()));
  return word.substr(0, word.find_last_not_of(kSpaces) + 1);
}

template <class Number>
Number parse_number(const od_attr_desc& desc, std::string_view word, std::string_view whole) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (const size_t slash = word.find('/');
        slash != std::string_view::npos && slash == word.rfind('/')) {
      return parse_number<Number>(desc, word.substr(0, slash), whole) /
             parse_number<Number>(desc, word.substr(slash + 1), whole);
    }
  }
  word = trimmed(word);
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc::result_out_of_range) {
    refuse(OD_ERROR_VALUE, desc, "is '", whole, "', which does not fit in 64 bits");
  }
  if (error != std::errc() || end != word.data() + word.size()) {
    refuse(OD_ERROR_VALUE, desc, "is '", whole, "'; expected ", type_name(desc.type));
  }
  return number;
}

template <class Number>
std::vector<Number> parse_list(const od_attr_desc& desc, std::string_view list) {
  std::vector<Number> numbers;
  for (size_t begin = 0; !list.empty() && begin <= list.size();) {
    const size_t end = std::min(list.find(',', begin), list.size());
    numbers.push_back(parse_number<Number>(desc, list.substr(begin, end - begin), list));
    begin = end + 1;
  }
  return numbers;
}

// Takes the value of `name=value` off the front of `rest`.
std::string take_word(std::string_view& rest, std::string_view name) {
  std::string word;
  bool quoted = false;
  size_t at = 0;
  for (; at < rest.size() && (quoted || kSpaces.find(rest[at]) == std::string_view::npos); ++at) {
    if (rest[at] == '"') {
      quoted = !quoted;
      continue;
    }
    if (quoted && rest[at] == '\\' && at + 1 < rest.size()) ++at;
    word += rest[at];
  }
  if (quoted) fail(OD_ERROR_VALUE, "attribute '", name, "' has a quote that is not closed");
  rest.remove_prefix(at);
  return word;
}

}  // namespace

void check_number(const od_attr_desc& desc, long double number, bool is_one_of_several) {
  const bool is_real = desc.type == OD_VALUE_FLOAT || desc.type == OD_VALUE_FLOATS;
  const bool is_integer =
      number == std::trunc(number) && number >= INT64_MIN && number <= INT64_MAX;
  const auto expected = [&](const auto&... parts) {
    refuse(OD_ERROR_VALUE, desc, is_one_of_several ? "holds " : "is ",
           is_real || !is_integer ? text(static_cast<double>(number))
                                  : text(static_cast<int64_t>(number)),
           "; expected ", parts...);
  };
  if (is_variable(desc) && !std::isfinite(number)) expected("a finite number");
  if (!is_real && !is_integer) expected("an integer");
  if (desc.type == OD_VALUE_BOOL && number != 0 && number != 1) expected("true or false");
  const bool is_in_range = number >= desc.minimum && number <= desc.maximum;  // Not NaN.
  if ((desc.flags & OD_ATTR_RANGE) != 0 && !is_in_range)
    expected(desc.minimum, " to ", desc.maximum);
}

void check_count(const od_attr_desc& desc, int64_t count) {
  if (count >= desc.min_count && (desc.max_count == 0 || count <= desc.max_count)) return;
  std::string expected = text(desc.min_count);
  if (desc.max_count == 0) expected += " or more";
  if (desc.max_count > desc.min_count) expected += text(" to ", desc.max_count);
  refuse(OD_ERROR_VALUE, desc, "has ", count, count == 1 ? " item" : " items", "; expected ",
         expected);
}

void check_absence(const od_attr_desc& desc) {
  if ((desc.flags & OD_ATTR_OPTIONAL) == 0)
    refuse(OD_ERROR_TYPE, desc, "is missing; it takes ", type_name(desc.type));
}

Value::Value(const od_attr_desc& desc) : desc_(&desc), value_(sized<od_value>()) {
  value_.name = desc.name;
}

Value Value::parse(const od_attr_desc& desc, std::string_view text) {
  Value value(desc);
  switch (desc.type) {
    case OD_VALUE_BOOL:
      if (text == "true" || text == "True" || text == "1") {
        value.integers_ = {1};
      } else if (text == "false" || text == "False" || text == "0") {
        value.integers_ = {0};
      } else {
        refuse(OD_ERROR_VALUE, desc, "is '", text, "'; expected true or false");
      }
      break;
    case OD_VALUE_INT: value.integers_ = {parse_number<int64_t>(desc, text, text)}; break;
    case OD_VALUE_FLOAT: value.reals_ = {parse_number<double>(desc, text, text)}; break;
    case OD_VALUE_INTS: value.integers_ = parse_list<int64_t>(desc, text); break;
    case OD_VALUE_FLOATS: value.reals_ = parse_list<double>(desc, text); break;
    default: value.set_text(text);
  }
  value.finish();
  return value;
}

Value Value::convert(const od_attr_desc& desc, const od_value& given) {
  Value value(desc);
  if (given.type == OD_VALUE_NONE) return value;
  if (given.rows != 0) refuse(OD_ERROR_VALUE, desc, "has rows, which only an input can give it");
  const auto bit = [](int32_t type) { return 1U << type; };
  const std::array<uint32_t, 8> accepted{
      0,
      bit(OD_VALUE_BOOL),
      bit(OD_VALUE_INT),
      bit(OD_VALUE_INT) | bit(OD_VALUE_FLOAT),
      bit(OD_VALUE_STRING),
      bit(OD_VALUE_STRING) | bit(OD_VALUE_DTYPE),
      bit(OD_VALUE_INT) | bit(OD_VALUE_INTS),
      bit(OD_VALUE_INT) | bit(OD_VALUE_INTS) | bit(OD_VALUE_FLOAT) | bit(OD_VALUE_FLOATS)};
  if (static_cast<size_t>(given.type) >= accepted.size() ||
      (accepted[desc.type] & bit(given.type)) == 0) {
    refuse(OD_ERROR_TYPE, desc, "is ", type_name(given.type), "; expected ", type_name(desc.type));
  }
  const auto list = [&]<class Number>(const Number* items) {
    if (given.count < 0 || (given.count > 0 && items == nullptr)) {
      refuse(OD_ERROR_VALUE, desc, "is a list with a negative count or NULL items");
    }
    return std::vector<Number>(items, items + given.count);
  };
  switch (given.type) {
    case OD_VALUE_BOOL: value.integers_ = {given.integer != 0 ? 1 : 0}; break;
    case OD_VALUE_INT: value.integers_ = {given.integer}; break;
    case OD_VALUE_FLOAT: value.reals_ = {given.real}; break;
    case OD_VALUE_INTS: value.integers_ = list(given.integers); break;
    case OD_VALUE_FLOATS: value.reals_ = list(given.reals); break;
    case OD_VALUE_DTYPE: value.set_text(name_of(given.dtype)); break;
    default: value.set_text(&need(given.text, desc.name));
  }
  if (desc.type == OD_VALUE_FLOAT || desc.type == OD_VALUE_FLOATS) {
    for (const int64_t integer : std::exchange(value.integers_, {})) {
      value.reals_.push_back(static_cast<double>(integer));
    }
  }
  value.finish();
  return value;
}

bool Value::is_default() const {
  if (desc_->default_text == nullptr) return !is_set();
  const Value usual = parse(*desc_, desc_->default_text);
  return text_ == usual.text_ && integers_ == usual.integers_ && reals_ == usual.reals_;
}

void Value::set_text(std::string_view given) {
  text_ = given;
  const Items listed(desc_->choices);
  std::vector<std::string_view> choices(listed.begin(), listed.end());
  if (choices.empty() && desc_->type == OD_VALUE_DTYPE) {
    for (const NamedDtype& known : kDtypes) choices.push_back(known.name);
  }
  if (choices.empty()) return;
  const auto choice = std::ranges::find(choices, given);
  const std::optional<DLDataType> dtype = parse_dtype(given);
  if (choice == choices.end() || (desc_->type == OD_VALUE_DTYPE && !dtype)) {
    refuse(OD_ERROR_VALUE, *desc_, "cannot be '", given, "'; ", suggest(given, choices));
  }
  value_.integer = choice - choices.begin();
  value_.dtype = dtype.value_or(DLDataType{});
}

void Value::finish() {
  value_.type = desc_->type;
  if (is_list(*desc_)) {
    // One integer stands for a pair, as in size=224.
    if (desc_->min_count == 2 && desc_->max_count == 2 && integers_.size() == 1)
      integers_.assign(2, int64_t{integers_[0]});
    value_.count = std::ssize(integers_) + std::ssize(reals_);
    check_count(*desc_, value_.count);
  } else if (!integers_.empty()) {
    value_.integer = integers_.front();
  } else if (!reals_.empty()) {
    value_.real = reals_.front();
  }
  for (const int64_t number : integers_) check_number(*desc_, number, value_.count > 1);
  for (const double number : reals_) check_number(*desc_, number, value_.count > 1);
}

const od_value* Value::link() {
  value_.text = text_.c_str();
  value_.integers = integers_.data();
  value_.reals = reals_.data();
  return &value_;
}

Attrs::Attrs(const od_op_desc& op) : descs_(op.attrs) {
  for (const od_attr_desc* desc : descs_) values_.emplace_back(*desc);
}

Attrs::Attrs(const od_op_desc& op, std::string_view text) : Attrs(op) {
  while (!(text = trimmed(text)).empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      fail(OD_ERROR_VALUE, "'", word, "' is not an attribute; expected name=value, with no spaces");
    }
    const std::string_view name = word.substr(0, equals);
    text.remove_prefix(equals + 1);
    const size_t index = claim(name);
    values_[index] = Value::parse(*descs_.begin()[index], take_word(text, name));
  }
  complete();
}

Attrs::Attrs(const od_op_desc& op, std::span<const od_value* const> given) : Attrs(op) {
  for (const od_value* pointer : given) {
    const od_value value = read_sized(need(pointer, "attrs"), "od_value");
    const size_t index = claim(&need(value.name, "od_value.name"));
    values_[index] = Value::convert(*descs_.begin()[index], value);
  }
  complete();
}

size_t Attrs::claim(std::string_view name) {
  std::vector<std::string_view> names;
  for (const od_attr_desc* desc : descs_) names.emplace_back(desc->name);
  const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) {
    fail(OD_ERROR_TYPE, "unknown attribute '", name, "'; ", suggest(name, names));
  }
  if (values_[index].is_set()) fail(OD_ERROR_TYPE, "attribute '", name, "' is given twice");
  return index;
}

void Attrs::complete() {
  blanks_.reserve(values_.size());
  for (size_t index = 0; index < values_.size(); ++index) {
    const od_attr_desc& desc = *descs_.begin()[index];
    if (!values_[index].is_set() && desc.default_text != nullptr) {
      values_[index] = Value::parse(desc, desc.default_text);
    } else if (!values_[index].is_set() && !is_variable(desc)) {
      check_absence(desc);
    }
    list_.push_back(values_[index].link());
    fixed_list_.push_back(is_variable(desc) ? blanks_.emplace_back(desc).link() : list_.back());
  }
  list_.push_back(nullptr);
  fixed_list_.push_back(nullptr);
}

}  // namespace od::rt
