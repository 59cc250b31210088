// A library of custom operators for ONNX Runtime, in the domain "opdock". The session option
// "opdock.operators" lists their names between commas; without it, they are all that are loaded.
#include <map>
#include <mutex>
#include <sstream>

#include "node.hpp"

namespace od::ort {
namespace {

constexpr const char* kOption = "opdock.operators";

// Variable attributes follow the inputs, as optional ones.
class CustomOp : public OrtCustomOp {
 public:
  explicit CustomOp(Operator op) : OrtCustomOp{}, op_(std::move(op)) {
    const od_op_desc& desc = op_.desc();
    for (const od_arg_desc* input : Items(desc.inputs)) inputs_.push_back(argument_of(*input));
    for (const od_attr_desc* attr : Items(desc.attrs)) {
      if ((attr->flags & OD_ATTR_VARIABLE) != 0) inputs_.push_back({{}, INPUT_OUTPUT_OPTIONAL});
    }
    for (const od_arg_desc* output : Items(desc.outputs)) outputs_.push_back(argument_of(*output));

    // ONNX Runtime would give an output the last input's type. A variadic one takes the model's.
    const auto is_open = [](const od_arg_desc* output) {
      return output->like == nullptr && output->shape == nullptr &&
             element_type_of(output->dtypes) == 0;
    };
    if (desc.shapes == nullptr && std::ranges::any_of(Items(desc.outputs), is_open))
      outputs_ = {{{}, INPUT_OUTPUT_VARIADIC}};

    using Self = const OrtCustomOp*;
    version = kApiVersion;
    GetName = [](Self self) { return of(self).op_.desc().name; };
    GetExecutionProviderType = [](Self) { return "CPUExecutionProvider"; };
    GetStartVersion = [](Self) { return 1; };
    GetEndVersion = [](Self) { return INT32_MAX; };
    GetInputTypeCount = [](Self self) { return of(self).inputs_.size(); };
    GetOutputTypeCount = [](Self self) { return of(self).outputs_.size(); };
    GetInputType = [](Self self, size_t at) { return of(self).inputs_[at].type; };
    GetOutputType = [](Self self, size_t at) { return of(self).outputs_[at].type; };
    GetInputCharacteristic = [](Self self, size_t at) { return of(self).inputs_[at].kind; };
    GetOutputCharacteristic = [](Self self, size_t at) { return of(self).outputs_[at].kind; };
    GetInputMemoryType = [](Self, size_t) { return OrtMemTypeDefault; };
    GetVariadicInputMinArity = GetVariadicOutputMinArity = [](Self) { return 0; };
    GetVariadicInputHomogeneity = GetVariadicOutputHomogeneity = [](Self) { return 0; };
    CreateKernelV2 = [](Self self, const OrtApi*, const OrtKernelInfo* info, void** node) {
      return reporting([&] { *node = std::make_unique<Node>(of(self).op_, info).release(); });
    };
    KernelComputeV2 = [](void* node, OrtKernelContext* context) {
      return reporting([&] { static_cast<const Node*>(node)->run(context); });
    };
    KernelDestroy = [](void* node) { delete static_cast<Node*>(node); };
    // What is wrong with the node, the session or the run reports.
    InferOutputShapeFn = [](Self self, OrtShapeInferContext* context) -> OrtStatus* {
      for (const int64_t extent : {64, 3, 1}) {
        if (succeeds(reporting([&] { Node(of(self).op_, context).infer(context, extent); }))) break;
      }
      return nullptr;
    };
  }

 private:
  struct Argument {
    ONNXTensorElementDataType type;
    OrtCustomOpInputOutputCharacteristic kind;
  };

  static const CustomOp& of(const OrtCustomOp* self) { return *static_cast<const CustomOp*>(self); }

  static Argument argument_of(const od_arg_desc& arg) {
    if ((arg.flags & OD_ARG_VARIADIC) != 0) return {{}, INPUT_OUTPUT_VARIADIC};
    return {element_type_of(arg.dtypes),
            (arg.flags & OD_ARG_OPTIONAL) != 0 ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED};
  }

  Operator op_;
  std::vector<Argument> inputs_, outputs_;
};

std::vector<Operator> wanted_by(const OrtSessionOptions* options) {
  size_t size = 0;
  if (!succeeds(api->GetSessionConfigEntry(options, kOption, nullptr, &size))) return operators();
  std::vector<char> letters(size + 1);
  need(api->GetSessionConfigEntry(options, kOption, letters.data(), &size));
  std::istringstream names(letters.data());
  std::vector<Operator> found;
  for (std::string name; std::getline(names >> std::ws, name, ',');) found.emplace_back(name);
  return found;
}

// Sessions borrow a domain, and nothing says when they have ended. So each set is made once.
OrtCustomOpDomain* domain_for(const std::vector<Operator>& ops) {
  static auto& domains = *new std::map<std::vector<const od_op*>, OrtCustomOpDomain*>;
  std::vector<const od_op*> key(ops.size());
  std::ranges::transform(ops, key.begin(), [](const Operator& op) { return op.get(); });
  OrtCustomOpDomain*& domain = domains[key];
  if (domain != nullptr) return domain;
  need(api->CreateCustomOpDomain("opdock", &domain));
  for (const Operator& op : ops)
    need(api->CustomOpDomain_Add(domain, new CustomOp(Operator::share(op.get()))));
  return domain;
}

}  // namespace

extern "C" OD_EXPORT OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                  const OrtApiBase* base) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (api == nullptr) api = base->GetApi(kApiVersion);
  if (api == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "opdock needs ONNX Runtime 1.24 or later");
  return reporting([&] { need(api->AddCustomOpDomain(options, domain_for(wanted_by(options)))); });
}

}  // namespace od::ort
