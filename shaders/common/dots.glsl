// Sums of the products of two words' four bytes, for a device with shaderIntegerDotProduct.
#extension GL_EXT_spirv_intrinsics : require

#define DOT_INSTRUCTION(opcode) \
  spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = opcode)
DOT_INSTRUCTION(4451) uint op_u_dot(uint a, uint b, spirv_literal int format);
DOT_INSTRUCTION(4452) int op_su_dot(uint a, uint b, spirv_literal int format);

uint dot_bytes(uint a, uint b) { return op_u_dot(a, b, 0); }
// The bytes of `a` are signed.
uint dot_signed_bytes(uint a, uint b) { return uint(op_su_dot(a, b, 0)); }
