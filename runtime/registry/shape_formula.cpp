#include "registry/shape_formula.hpp"

#include <charconv>

namespace od::rt {
namespace {

// Without inputs it only reads the text, and every number is 1.
class FormulaReader {
 public:
  FormulaReader(const od_op_desc& op, const char* formula, const ShapeOfInput* input,
                const od_value* const* attrs)
      : op_(op), formula_(formula), rest_(formula), input_(input), attrs_(attrs) {}

  void read(Shape& shape) {
    if (is_at_end()) return;
    for (bool goes_on = true; goes_on; goes_on = take(",")) {
      if (const std::optional<Dims> part = slice()) {
        for (const int64_t extent : *part) shape.push_back(extent);
      } else {
        shape.push_back(sum());
      }
    }
    if (!is_at_end()) refuse("cannot go on with '", rest_, "'");
  }

 private:
  struct Named {
    Dims values;
    bool is_list;
  };

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(OD_ERROR_VALUE, "the shape '", formula_, "' ", parts...);
  }

  bool is_at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    if (is_at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse("lacks '", token, "' before '", rest_, "'");
  }

  std::optional<int64_t> integer() {
    int64_t number = 0;
    if (is_at_end()) return {};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) return {};
    rest_ = {end, rest_.end()};
    return number;
  }

  std::string_view word() {
    const auto is_letter = [](unsigned char one) { return std::isalnum(one) != 0 || one == '_'; };
    if (is_at_end()) return {};
    const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    rest_.remove_prefix(found.size());
    return found;
  }

  [[nodiscard]] Named look_up(std::string_view name) const {
    for (int at = 0; const od_arg_desc* arg : Items(op_.inputs)) {
      if (arg->name == name && (arg->flags & (OD_ARG_OPTIONAL | OD_ARG_VARIADIC)) == 0)
        return {input_ != nullptr ? (*input_)(at) : Dims(), true};
      ++at;
    }
    for (int at = 0; const od_attr_desc* attr = op_.attrs[at]; ++at) {
      const bool is_list = attr->type == OD_VALUE_INTS;
      if (attr->name != name || (!is_list && attr->type != OD_VALUE_INT) ||
          (attr->flags & (OD_ATTR_OPTIONAL | OD_ATTR_VARIABLE)) != 0)
        continue;
      if (input_ == nullptr) return {{}, is_list};
      const od_value& value = *attrs_[at];
      return {is_list ? Dims(value.integers, value.count) : Dims(&value.integer, 1), is_list};
    }
    refuse("names '", name, "'; expected a required input, or an integer attribute that is ",
           "neither optional nor variable");
  }

  // Takes nothing unless a slice comes next.
  std::optional<Dims> slice() {
    const std::string_view before = rest_, name = word();
    const bool opens = take("[");
    const std::optional<int64_t> first = integer();
    if (!opens || !take(":")) {
      rest_ = before;
      return {};
    }
    const auto [values, is_list] = look_up(name);
    if (!is_list) refuse("slices '", name, "', which is one number");
    const int64_t count = std::ssize(values);
    const auto place = [count](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + count : at, 0, count);
    };
    const int64_t begin = place(first.value_or(0)), end = place(integer().value_or(count));
    expect("]");
    return values.subspan(begin, std::max<int64_t>(end - begin, 0));
  }

  int64_t item(std::string_view name) {
    const auto [values, is_list] = look_up(name);
    std::optional<int64_t> index = 0;
    if (is_list) {
      expect("[");
      index = integer();
      if (!index) refuse("lacks an index before '", rest_, "'");
      expect("]");
    }
    if (input_ == nullptr) return 1;
    const int64_t count = std::ssize(values);
    if (*index < -count || *index >= count)
      refuse("needs ", name, "[", *index, "], but '", name, "' has ", count, " axes or items");
    return values[*index < 0 ? *index + count : *index];
  }

  int64_t factor() {
    if (const std::optional<int64_t> number = integer()) return *number;
    const std::string_view name = word();
    if (!take("(")) return item(name);
    int64_t value = sum();
    if (name == "min" || name == "max") {
      expect(",");
      value = name == "min" ? std::min(value, sum()) : std::max(value, sum());
    } else if (!name.empty()) {
      refuse("calls '", name, "'; expected min or max");
    }
    expect(")");
    return value;
  }

  int64_t product() {
    for (int64_t value = factor();;) {
      if (take("*")) {
        if (__builtin_mul_overflow(value, factor(), &value)) refuse("overflows");
      } else if (take("//")) {
        const int64_t by = factor();
        if (by <= 0 && input_ != nullptr) refuse("divides by ", by);
        if (by > 0) value = value / by - (value % by < 0 ? 1 : 0);
      } else {
        return value;
      }
    }
  }

  int64_t sum() {
    for (int64_t value = product();;) {
      const bool adds = take("+");
      if (!adds && !take("-")) return value;
      const int64_t other = product();
      if (adds ? __builtin_add_overflow(value, other, &value)
               : __builtin_sub_overflow(value, other, &value))
        refuse("overflows");
    }
  }

  const od_op_desc& op_;
  const char* formula_;
  std::string_view rest_;
  const ShapeOfInput* input_;
  const od_value* const* attrs_;
};

}  // namespace

void check_formula(const od_op_desc& op, const char* formula) {
  Shape ignored({}, {});
  FormulaReader(op, formula, nullptr, nullptr).read(ignored);
}

void apply_formula(const od_op_desc& op, const char* formula, const ShapeOfInput& input,
                   const od_value* const* attrs, Shape& shape) {
  FormulaReader(op, formula, &input, attrs).read(shape);
}

}  // namespace od::rt
