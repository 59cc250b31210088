#include "support/ops.hpp"

namespace test {
namespace {

void nothing() {}

od::Op blank() { return od::op("op", ""); }

od::Operator with_attrs() {
  return define(blank()
                    .attr("flag", true)
                    .attr("count", 3, {.range = {{1, 9}}})
                    .attr("gain", 0.1)
                    .attr("border", "zero", {.choices = {"reflect101", "replicate", "zero"}})
                    .attr("label", "")
                    .attr("dtype", kU8)
                    .attr("size", {2, 3}, {.count = {1, 2}})
                    .optional<std::span<const double>>("mean")
                    .cpu<nothing>());
}

od_value value_named(const char* name, int32_t type) {
  auto value = od::sized<od_value>();
  value.name = name;
  value.type = type;
  return value;
}

}  // namespace

TEST_CASE("attributes take defaults, and are read from text") {
  const od::Prepared defaults(with_attrs());
  const od_value* const* values = od_prepared_attrs(defaults.get());
  CHECK(values[0]->integer == 1);
  CHECK(values[2]->real == 0.1);
  CHECK(values[3]->integer == 2);
  CHECK(Ints(values[6]->integers, values[6]->integers + values[6]->count) == Ints{2, 3});
  CHECK(values[7]->type == OD_VALUE_NONE);

  const od::Prepared given(with_attrs(),
                           " flag=false\tcount=+9 gain=-2.5e1 border=replicate size=7 "
                           R"(label="a \"b\" | \\" dtype=bfloat16 mean=1,.5 )");
  values = od_prepared_attrs(given.get());
  CHECK(values[0]->integer == 0);
  CHECK(values[1]->integer == 9);
  CHECK(values[2]->real == -25);
  CHECK(values[3]->integer == 1);
  CHECK(std::string(values[4]->text) == R"(a "b" | \)");
  CHECK(od::name_of(values[5]->dtype) == "bfloat16");
  CHECK(values[6]->count == 1);
  CHECK(values[7]->reals[1] == 0.5);
}

TEST_CASE("a wrong attribute is named, with what would do") {
  const auto with = [op = with_attrs()](const char* attrs) { return od::Prepared(op, attrs); };
  CHECK_FAILS(OD_ERROR_TYPE, "test.op: unknown attribute 'boder'; did you mean 'border'?",
              with("boder=zero"));
  CHECK_FAILS(OD_ERROR_VALUE, "cannot be 'wrap'; expected 'reflect101', 'replicate' or 'zero'",
              with("border=wrap"));
  CHECK_FAILS(OD_ERROR_VALUE, "'count' is 10; expected 1 to 9", with("count=10"));
  CHECK_FAILS(OD_ERROR_VALUE, "'count' is '2.5'; expected an integer", with("count=2.5"));
  CHECK_FAILS(OD_ERROR_VALUE, "does not fit in 64 bits", with("count=99999999999999999999"));
  CHECK_FAILS(OD_ERROR_VALUE, "'size' has 3 items; expected 1 to 2", with("size=1,2,3"));
  CHECK_FAILS(OD_ERROR_VALUE, "'size' is '1,'; expected a list of integers", with("size=1,"));
  CHECK_FAILS(OD_ERROR_VALUE, "'flag' is 'maybe'; expected true or false", with("flag=maybe"));
  CHECK_FAILS(OD_ERROR_TYPE, "'count' is given twice", with("count=1 count=2"));
  CHECK_FAILS(OD_ERROR_VALUE, "'count' is not an attribute; expected name=value",
              with("count = 1"));
  CHECK_FAILS(OD_ERROR_VALUE, "a quote that is not closed", with("label=\"a"));
}

TEST_CASE("typed attributes are widened where nothing is lost, and refused otherwise") {
  const od::Operator op = with_attrs();
  const auto prepare = [&](const od_value& value, size_t index) {
    const od_value* pointer = &value;
    od_prepared* prepared = nullptr;
    od::check(od_prepare_values(op.get(), &pointer, 1, nullptr, &prepared));
    const od_value& result = *od_prepared_attrs(prepared)[index];
    const double number = result.count > 0 ? result.reals[0] : result.real;
    od_prepared_release(prepared);
    return number;
  };
  od_value value = value_named("gain", OD_VALUE_INT);
  value.integer = 4;
  CHECK(prepare(value, 2) == 4);
  value.name = "mean";
  CHECK(prepare(value, 7) == 4);
  CHECK(prepare(value_named("gain", OD_VALUE_NONE), 2) == 0.1);
  CHECK_FAILS(OD_ERROR_TYPE, "'count' is a number; expected an integer",
              prepare(value_named("count", OD_VALUE_FLOAT), 1));
  CHECK_FAILS(OD_ERROR_VALUE, "'label' is NULL", prepare(value_named("label", OD_VALUE_STRING), 4));
}

TEST_CASE("a malformed descriptor is refused with its fault") {
  const auto refused = [](od::Op op, const char* fault) {
    CHECK_FAILS(OD_ERROR_PLUGIN, fault, define(op.cpu<nothing>()));
  };
  CHECK_FAILS(OD_ERROR_PLUGIN, "operator 'test.op' is malformed: it has no kernel",
              define(blank()));
  refused(blank().attr("seed", 1), "the attribute name 'seed' is reserved");
  refused(blank().input("x").attr("x", 1), "the name 'x' is used twice");
  refused(blank().attr("n", 0, {.range = {{1, 2}}}), "'n' is 0; expected 1 to 2");
  refused(blank().output("y", od::like("x")), "is like 'x', which is not a required input");
  refused(blank().input("a", {.flags = OD_ARG_OPTIONAL}).input("b"), "follows an optional input");
  refused(blank().input("a", {.flags = OD_ARG_VARIADIC}).input("b"), "follows a variadic");
  refused(blank().output("y", {.flags = OD_ARG_PER_BATCH}), "takes no batch");
  refused(blank().cpu<nothing>({.alignment = 3}), "has alignment 3");
  const auto shaped = [](const char* formula) {
    return blank().input("x").output("y", od::shaped(formula)).attr("n", 1).attr("real", 1.0);
  };
  refused(shaped("z[0]"), "names 'z'");
  refused(shaped("real"), "names 'real'");
  refused(shaped("x"), "lacks '['");
  refused(shaped("n[1:]"), "slices 'n'");
  refused(shaped("x[0] / 2"), "cannot go on with '/ 2'");
  refused(shaped("exit(0)"), "calls 'exit'");
  refused(shaped("min(n"), "lacks ','");
  refused(blank().output("y", od::shaped("2")), "needs one dtype");
  refused(blank().output("y", {.length = "y"}), "is not another output");
  refused(blank().output("y", {.flags = OD_ARG_UPDATES}), "has `like` and nothing else");
  refused(blank().input("x", od::shaped("2")), "only outputs can have");
  od_op_desc unsized = {};
  CHECK_FAILS(OD_ERROR_VALUE, "set its `size` to sizeof(od_op_desc)", define(unsized));
}

TEST_CASE("descriptors of older and newer headers are read as far as both sides know") {
  od::Op schema = twice_schema().cpu<twice_cpu>();
  struct {
    od_op_desc known;
    std::array<uint64_t, 4> unknown{1, 2, 3, 4};
  } newer{*schema.describe()};
  newer.known.size = sizeof(newer);
  newer.known.flags = OD_OP_UNLISTED;
  od_op* handle = nullptr;
  od::check(registry().add_op(door(), &newer.known, &handle));
  CHECK(od_op_describe(handle)->size == sizeof(od_op_desc));
  od_op_release(handle);

  od_op_desc older = *schema.describe();
  older.size = offsetof(od_op_desc, examples);
  older.destroy = [](void*) { FAIL("a field beyond the size was read"); };
  CHECK(read<int32_t>(od::Prepared(define(older))(tensor_of(Numbers{1}))) == Numbers{2});
}

TEST_CASE(
    "an added operator can be found and removed, and its data ends once, after its last use") {
  int ended = 0;
  od::Op schema = twice_schema().cpu<twice_cpu>();
  od_op_desc desc = *schema.describe();
  desc.data = &ended;
  desc.destroy = [](void* count) { ++*static_cast<int*>(count); };
  od::check(registry().add_op(door(), &desc, nullptr));
  CHECK(registry().add_op(door(), &desc, nullptr) == OD_ERROR_PLUGIN);
  CHECK(ended == 1);
  {
    const od::Prepared prepared("test.twice");
    od::check(registry().remove_op(door(), "test.twice"));
    CHECK_FAILS(OD_ERROR_NOT_FOUND, "unknown operator", od::Operator("test.twice"));
    CHECK(read<int32_t>(prepared(tensor_of(Numbers{1}))) == Numbers{2});
    CHECK(ended == 1);
  }
  CHECK(ended == 2);
  CHECK(host().extension(OD_REGISTRY_EXTENSION, 2) == nullptr);
}

}  // namespace test
