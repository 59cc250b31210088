#include "graph/file_values.hpp"

#include <cmath>
#include <deque>

namespace od::rt {
namespace {

Number number_of(const Json& value, std::string_view subject) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number_float()) return value.get<double>();
  if (is_text(value, "nan")) return NAN;
  if (is_text(value, "inf")) return INFINITY;
  if (is_text(value, "-inf")) return -INFINITY;
  refuse_json(subject, value, "a number");
}

// Other tools write 2.0 for 2.
std::optional<int64_t> integer_of(Number number) {
  if (number != std::trunc(number) || number < -0x1p63L || number >= 0x1p63L) return std::nullopt;
  return static_cast<int64_t>(number);
}

// It has the type that the file gives it. The operator's descriptor then converts or refuses it.
struct Attribute : od_value {
  Attribute(const char* key, const Json& value, bool is_real) : od_value(sized<od_value>()) {
    const std::string subject = od::text("attribute '", key, "'");
    name = key;
    if (value.is_boolean()) {
      type = OD_VALUE_BOOL;
      integer = value.get<bool>() ? 1 : 0;
    } else if (value.is_string() && !is_real) {
      type = OD_VALUE_STRING;
      text = string_of(value, subject).c_str();
    } else if (!value.is_null()) {
      for (const Json& item : value.is_array() ? std::span(value.get_ref<const Json::array_t&>())
                                               : std::span(&value, 1)) {
        const Number number = number_of(item, subject);
        real = real_list.emplace_back(static_cast<double>(number));
        if (const auto whole = integer_of(number); whole && !is_real)
          integer = integer_list.emplace_back(*whole);
      }
      const bool is_whole = integer_list.size() == real_list.size();
      type = is_whole ? OD_VALUE_INT : OD_VALUE_FLOAT;
      if (value.is_array()) type = is_whole ? OD_VALUE_INTS : OD_VALUE_FLOATS;
      count = std::ssize(real_list);
      integers = integer_list.data();
      reals = real_list.data();
    }
  }

  std::vector<int64_t> integer_list;
  std::vector<double> real_list;
};

// What a node that was saved with an earlier version of its operator meant by an attribute that it
// lacks, where that is not today's default.
struct Migration {
  std::string_view op;
  uint32_t before_version;
  const char* attribute;
  double value;
};
constexpr std::array<Migration, 2> kMigrations{
    {{"image.normalize", 2, "scale", 1}, {"image.resize_normalize", 2, "scale", 1}}};

}  // namespace

Attrs read_attributes(const od_op_desc& op, uint32_t version, const Json* object) {
  std::deque<Attribute> values;
  std::vector<const od_value*> list;
  if (object == nullptr) return {op, list};
  if (!object->is_object()) refuse_json("field 'attributes'", *object, "an object");
  for (const auto& entry : object->get_ref<const Json::object_t&>()) {
    const bool is_real = std::ranges::any_of(Items(op.attrs), [&](const od_attr_desc* attr) {
      return entry.first == attr->name &&
             (attr->type == OD_VALUE_FLOAT || attr->type == OD_VALUE_FLOATS);
    });
    list.push_back(&values.emplace_back(entry.first.c_str(), entry.second, is_real));
  }
  for (const auto& [name, before_version, attribute, value] : kMigrations) {
    if (name != op.name || version >= before_version || object->contains(attribute)) continue;
    list.push_back(&values.emplace_back(attribute, Json(value), true));
  }
  return {op, list};
}

std::shared_ptr<const Constant> read_constant(const Fields& fields) {
  fields.allow_only({"name", "dtype", "shape", "values", "adapts"});
  const std::optional<DLDataType> dtype = parse_dtype(fields.string("dtype"));
  if (!dtype) refuse_json("field 'dtype'", fields.get("dtype"), names_of(OD_REAL_DTYPES));
  Shape shape(*dtype, {});
  for (const Json& extent : fields.list("shape")) {
    const std::optional<int64_t> whole = integer_of(number_of(extent, "an extent"));
    if (!whole) refuse_json("an extent", extent, "a whole number");
    shape.push_back(*whole);
  }
  std::vector<Number> numbers;
  for (const Json& value : fields.list("values")) {
    numbers.push_back(value.is_boolean() ? Number(value.get<bool>()) : number_of(value, "a value"));
  }
  const Json* adapts = fields.find("adapts");
  if (adapts != nullptr && !adapts->is_boolean())
    refuse_json("field 'adapts'", *adapts, "true or false");
  return std::make_shared<Constant>(shape, numbers, adapts != nullptr && adapts->get<bool>());
}

}  // namespace od::rt
