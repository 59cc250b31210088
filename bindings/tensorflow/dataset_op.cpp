// The op behind opdock.tensorflow.Dataset. The package compiles it against the installed
// TensorFlow.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <tensorflow/core/framework/common_shape_fns.h>
#include <tensorflow/core/framework/dataset.h>
#include <tensorflow/core/framework/device.h>
#include <tensorflow/core/framework/op.h>
#include <xla/stream_executor/platform.h>
#include <xla/stream_executor/stream.h>
#include <xla/stream_executor/stream_executor.h>

#include <mutex>

#include "batches.hpp"

namespace od::tensorflow {
namespace {

namespace tf = ::tensorflow;

template <class Body>
absl::Status guarded(const Body& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    switch (code_of(error)) {
      case OD_ERROR_VALUE:
      case OD_ERROR_TYPE: return absl::InvalidArgumentError(error.what());
      case OD_ERROR_NOT_FOUND: return absl::NotFoundError(error.what());
      case OD_ERROR_MEMORY: return absl::ResourceExhaustedError(error.what());
      case OD_ERROR_DATA: return absl::DataLossError(error.what());
      default: return absl::UnknownError(error.what());
    }
  }
}

// The op's attributes.
struct Settings {
  std::string loader;
  bool fail_on_device_mismatch = true;
  tf::DataTypeVector types;
  std::vector<tf::PartialTensorShape> shapes;
};

class Dataset final : public tf::data::DatasetBase {
 public:
  Dataset(tf::OpKernelContext* context, Settings settings)
      : DatasetBase(tf::data::DatasetContext(context)),
        settings_(std::move(settings)),
        shared_(find_loader(settings_.loader)) {
    // The loader prefetches itself, and its state should say how far the consumer has come.
    tf::data::Options options;
    options.mutable_optimization_options()->set_inject_prefetch(false);
    set_options(options);
  }

  const tf::DataTypeVector& output_dtypes() const override { return settings_.types; }
  const std::vector<tf::PartialTensorShape>& output_shapes() const override {
    return settings_.shapes;
  }
  std::string DebugString() const override { return "OpdockDataset"; }
  absl::Status CheckExternalState() const override { return absl::OkStatus(); }
  absl::Status InputDatasets(std::vector<const DatasetBase*>* /*inputs*/) const override {
    return absl::OkStatus();
  }
  int64_t CardinalityInternal(tf::data::CardinalityOptions /*options*/) const override {
    const int64_t length = length_of(*shared_);
    return length >= 0 ? length : tf::data::kUnknownCardinality;
  }

 protected:
  absl::Status AsGraphDefInternal(tf::data::SerializationContext* /*context*/,
                                  DatasetGraphDefBuilder* builder, tf::Node** node) const override {
    tf::AttrValue loader;
    tf::AttrValue fails;
    builder->BuildAttrValue(settings_.loader, &loader);
    builder->BuildAttrValue(settings_.fail_on_device_mismatch, &fails);
    return builder->AddDataset(this, {}, {{"loader", loader}, {"fail_on_device_mismatch", fails}},
                               node);
  }

  std::unique_ptr<tf::data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  friend class Iterator;

  Settings settings_;
  std::shared_ptr<SharedLoader> shared_;
};

class Iterator final : public tf::data::DatasetIterator<Dataset> {
 public:
  explicit Iterator(const Params& params)
      : DatasetIterator(params), batches_(params.dataset->shared_) {}

  // The batches must lie where the iterator runs, which later steps may have made the CPU.
  absl::Status Initialize(tf::data::IteratorContext* context) override {
    return guarded([&] {
      std::string device = "cpu";
      void* stream = nullptr;
      // The device reuses its memory in this stream's order. `gpu_id` is CUDA's own number for the
      // GPU, which that of "/GPU:0" need not be.
      if (const auto* gpu = context->flr()->device()->tensorflow_accelerator_device_info()) {
        const std::string& platform = gpu->stream->parent()->GetPlatform()->Name();
        device = absl::StrCat(absl::AsciiStrToLower(platform), ":", gpu->gpu_id);
        stream = gpu->stream->platform_specific_handle().stream;
      }
      batches_.read_on(device, stream, dataset()->settings_.fail_on_device_mismatch);
      return absl::OkStatus();
    });
  }

 protected:
  absl::Status GetNextInternal(tf::data::IteratorContext* context, std::vector<tf::Tensor>* tensors,
                               bool* is_end) override {
    return guarded([&] {
      const std::scoped_lock lock(mutex_);
      const std::optional<Batch> batch = batches_.next([manager = context->cancellation_manager()] {
        return manager != nullptr && manager->IsCancelled();
      });
      if (!batch) return absl::CancelledError();
      for (const std::string& reason : batch->skipped) LOG(WARNING) << "opdock: skipped " << reason;
      *is_end = batch->fields.empty();
      return *is_end ? absl::OkStatus() : copy(batch->fields, context->allocator({}), *tensors);
    });
  }

  absl::Status SaveInternal(tf::data::SerializationContext* /*context*/,
                            tf::data::IteratorStateWriter* writer) override {
    return guarded([&] {
      const std::scoped_lock lock(mutex_);
      for (const auto& [name, number] : batches_.save()) {
        TF_RETURN_IF_ERROR(writer->WriteScalar(prefix(), name, number));
      }
      return absl::OkStatus();
    });
  }

  absl::Status RestoreInternal(tf::data::IteratorContext* /*context*/,
                               tf::data::IteratorStateReader* reader) override {
    return guarded([&] {
      const std::scoped_lock lock(mutex_);
      Batches::Saved saved = batches_.save();
      for (auto& [name, number] : saved) {
        TF_RETURN_IF_ERROR(reader->ReadScalar(prefix(), name, &number));
      }
      batches_.restore(saved);
      return absl::OkStatus();
    });
  }

 private:
  absl::Status copy(const std::vector<Field>& fields, tf::Allocator* allocator,
                    std::vector<tf::Tensor>& result) const {
    const Settings& settings = dataset()->settings_;
    if (fields.size() != settings.types.size()) {
      return absl::InvalidArgumentError(absl::StrCat("opdock: a batch has ", fields.size(),
                                                     " arrays, but output_signature has ",
                                                     settings.types.size()));
    }
    std::vector<tf::Tensor> tensors;
    for (size_t at = 0; at < fields.size(); ++at) {
      const tf::TensorShape shape(fields[at].shape);
      if (fields[at].dtype != dtype_name(settings.types[at]) ||
          !settings.shapes[at].IsCompatibleWith(shape)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "opdock: array ", at, " of a batch is ", fields[at].dtype, shape.DebugString(),
            ", but output_signature has ", dtype_name(settings.types[at]),
            settings.shapes[at].DebugString(), "; give it None for an extent that varies"));
      }
      const tf::Tensor& tensor = tensors.emplace_back(allocator, settings.types[at], shape);
      if (!tensor.IsInitialized()) {
        return absl::ResourceExhaustedError(absl::StrCat("opdock: TensorFlow has no memory for ",
                                                         fields[at].dtype, shape.DebugString()));
      }
      batches_.copy(fields[at], tensor.data());
    }
    result = std::move(tensors);
    return absl::OkStatus();
  }

  static std::string dtype_name(tf::DataType type) {
    if (type == tf::DT_HALF) return "float16";
    if (type == tf::DT_FLOAT) return "float32";
    return type == tf::DT_DOUBLE ? "float64" : tf::DataTypeString(type);
  }

  std::mutex mutex_;
  Batches batches_;
};

std::unique_ptr<tf::data::IteratorBase> Dataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(Iterator::Params{this, prefix + "::Opdock"});
}

class Kernel final : public tf::data::DatasetOpKernel {
 public:
  explicit Kernel(tf::OpKernelConstruction* context) : DatasetOpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("loader", &settings_.loader));
    OP_REQUIRES_OK(context,
                   context->GetAttr("fail_on_device_mismatch", &settings_.fail_on_device_mismatch));
    OP_REQUIRES_OK(context, context->GetAttr("output_types", &settings_.types));
    OP_REQUIRES_OK(context, context->GetAttr("output_shapes", &settings_.shapes));
  }

 protected:
  void MakeDataset(tf::OpKernelContext* context, tf::data::DatasetBase** dataset) override {
    OP_REQUIRES_OK(context, guarded([&] {
                     *dataset = new Dataset(context, settings_);
                     return absl::OkStatus();
                   }));
  }

 private:
  Settings settings_;
};

REGISTER_OP("OpdockDataset")
    .Output("handle: variant")
    .Attr("loader: string")
    .Attr("fail_on_device_mismatch: bool")
    .Attr("output_types: list(type) >= 1")
    .Attr("output_shapes: list(shape) >= 1")
    .SetDoNotOptimize()
    // By this type TensorFlow knows to keep the handle in host memory.
    .SetTypeConstructor(tf::full_type::VariadicTensorContainer(tf::TFT_DATASET, "output_types"))
    .SetShapeFn(tf::shape_inference::ScalarShape);

// As for TensorFlow's own datasets, the CPU comes first where no device is asked for.
REGISTER_KERNEL_BUILDER(Name("OpdockDataset").Device(tf::DEVICE_CPU).Priority(2), Kernel);
REGISTER_KERNEL_BUILDER(
    Name("OpdockDataset").Device(tf::DEVICE_GPU).HostMemory("handle").Priority(1), Kernel);

}  // namespace
}  // namespace od::tensorflow
