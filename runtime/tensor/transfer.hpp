// Copies between tensors of one dtype and shape, on any devices.
#pragma once

#include "tensor/tensor.hpp"

namespace od::rt {

// Any layouts; the two may overlap. Host memory has been read or written on return.
void copy(Queues& queues, const Operand& to, const Operand& from);

// The same into a new compact tensor.
TensorPtr copy_to(Queues& queues, Device& device, const Operand& from);

// Queues a copy between a compact pinned tensor and a device tensor of any layout.
void queue_transfer(Queues& queues, Direction direction, const Operand& pinned,
                    const Operand& on_device);

// od_tensor_copy, with its checks and its choice of stream.
void checked_copy(const od_tensor* to, const od_tensor* from, const od_stream* stream);

}  // namespace od::rt
