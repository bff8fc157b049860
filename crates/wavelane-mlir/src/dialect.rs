//! What the dialect has in MLIR 22, and how it spells it.

use spirv::{BuiltIn, Capability, ExecutionMode, GlslStd450Op, Op, StorageClass};

use crate::{Result, lacks};

/// How an operation is written, and which of its integer operands must agree in sign, as SPIR-V does not demand.
#[derive(Clone, Copy)]
pub enum Form {
    /// `%a, %b : type`, where every operand has the result's type.
    Same,
    /// `%a, %b : type`, where every operand has the first one's type.
    Compare,
    /// `%a : type to type`.
    Convert,
    /// MLIR's generic form. Operands past those listed are plain values.
    Generic(&'static [Operand]),
    /// The generic form, where no integer operand or result may be signed.
    Signless,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value,
    LikeResult,
    LikeFirst,
    /// An integer that may not be signed.
    Unsigned,
    /// An integer that must be a plain constant, and what to call it if it is not.
    PlainConstant(&'static str),
    /// A constant power of two.
    ClusterSize,
    /// A constant that becomes the attribute of this name, and the scopes that the dialect takes there.
    Scope(&'static str, &'static [spirv::Scope]),
    Semantics(&'static str),
    GroupOperation,
    ImageOperands,
    PackedFormat,
    /// All remaining words, as the array attribute of this name.
    Literals(&'static str),
}

use Form::*;
use Operand::*;

const EVERY_SCOPE: &[spirv::Scope] = {
    use spirv::Scope::*;
    &[CrossDevice, Device, Workgroup, Subgroup, Invocation, QueueFamily, ShaderCallKHR]
};
const MEMORY: Operand = Scope("memory_scope", EVERY_SCOPE);
const EXECUTION: Operand = Scope("execution_scope", EVERY_SCOPE);
const GROUP: Operand = Scope("execution_scope", &[spirv::Scope::Workgroup, spirv::Scope::Subgroup]);
const SUBGROUP: Operand = Scope("execution_scope", &[spirv::Scope::Subgroup]);

#[rustfmt::skip]
pub fn core_form(op: Op) -> Option<Form> {
    use Op::*;
    Some(match op {
        BitCount | BitReverse | Not | BitwiseAnd | BitwiseOr | BitwiseXor | FAdd | FDiv | FMod | FMul | FRem | FSub
        | IAdd | IMul | ISub | SDiv | SMod | SRem | UDiv | UMod | FNegate | SNegate => Same,
        FOrdEqual | FOrdGreaterThanEqual | FOrdGreaterThan | FOrdLessThanEqual | FOrdLessThan | FOrdNotEqual
        | FUnordEqual | FUnordGreaterThanEqual | FUnordGreaterThan | FUnordLessThanEqual | FUnordLessThan
        | FUnordNotEqual | IEqual | INotEqual | LogicalAnd | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalNot
        | Ordered | Unordered | SGreaterThanEqual | SGreaterThan | SLessThanEqual | SLessThan | UGreaterThanEqual
        | UGreaterThan | ULessThanEqual | ULessThan | IsFinite | IsInf | IsNan => Compare,
        Bitcast | ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF | FConvert | SConvert | UConvert
        | GenericCastToPtr | PtrCastToGeneric => Convert,
        ConvertUToPtr | ConvertPtrToU => Signless,
        CompositeConstruct | Dot | EmitVertex | EndPrimitive | IAddCarry | ISubBorrow | SMulExtended | UMulExtended
        | Image | ImageQuerySize | MatrixTimesMatrix | MatrixTimesScalar | MatrixTimesVector | Transpose | Select
        | VectorExtractDynamic | VectorInsertDynamic | VectorTimesMatrix | VectorTimesScalar | PtrAccessChain
        | InBoundsPtrAccessChain | SetMeshOutputsEXT | AssumeTrueKHR | SubgroupBallotKHR => Generic(&[]),
        ShiftLeftLogical | ShiftRightArithmetic | ShiftRightLogical | BitFieldSExtract | BitFieldUExtract
        | BitFieldInsert => Generic(&[LikeResult]),
        CompositeExtract => Generic(&[Value, Literals("indices")]),
        CompositeInsert => Generic(&[Value, Value, Literals("indices")]),
        VectorShuffle => Generic(&[Value, Value, Literals("components")]),
        SDot | UDot => Generic(&[Value, LikeFirst, PackedFormat]),
        SDotAccSat | UDotAccSat => Generic(&[Value, LikeFirst, Value, PackedFormat]),
        // The dialect wants both vectors alike, and SPIR-V wants the second one unsigned.
        SUDot => Generic(&[Unsigned, Unsigned, PackedFormat]),
        SUDotAccSat => Generic(&[Unsigned, Unsigned, Value, PackedFormat]),
        AtomicAnd | AtomicExchange | AtomicIAdd | AtomicISub | AtomicOr | AtomicSMax | AtomicSMin | AtomicUMax
        | AtomicUMin | AtomicXor | AtomicFAddEXT | AtomicIDecrement | AtomicIIncrement => {
            Generic(&[Value, MEMORY, Semantics("semantics")])
        }
        AtomicCompareExchange | AtomicCompareExchangeWeak => {
            Generic(&[Value, MEMORY, Semantics("equal_semantics"), Semantics("unequal_semantics")])
        }
        ControlBarrier => Generic(&[EXECUTION, MEMORY, Semantics("memory_semantics")]),
        MemoryBarrier => Generic(&[MEMORY, Semantics("memory_semantics")]),
        GroupBroadcast | GroupNonUniformBallot | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB
        | GroupNonUniformElect => Generic(&[GROUP]),
        GroupNonUniformAll | GroupNonUniformAllEqual | GroupNonUniformAny => Generic(&[SUBGROUP]),
        GroupNonUniformBallotBitCount => Generic(&[SUBGROUP, GroupOperation]),
        GroupNonUniformBroadcast => Generic(&[GROUP, Value, PlainConstant("from a lane")]),
        GroupNonUniformQuadSwap => Generic(&[SUBGROUP, Value, PlainConstant("in a direction")]),
        GroupNonUniformShuffle | GroupNonUniformShuffleDown | GroupNonUniformShuffleUp | GroupNonUniformShuffleXor => {
            Generic(&[GROUP, Value, Unsigned])
        }
        GroupNonUniformRotateKHR => Generic(&[GROUP, Value, Unsigned, ClusterSize]),
        GroupFAdd | GroupFMax | GroupFMin | GroupFMulKHR | GroupIAdd | GroupIMulKHR | GroupSMax | GroupSMin | GroupUMax
        | GroupUMin | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor
        | GroupNonUniformFAdd | GroupNonUniformFMax | GroupNonUniformFMin | GroupNonUniformFMul | GroupNonUniformIAdd
        | GroupNonUniformIMul | GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor
        | GroupNonUniformSMax | GroupNonUniformSMin | GroupNonUniformUMax | GroupNonUniformUMin => {
            Generic(&[GROUP, GroupOperation, Value, ClusterSize])
        }
        ImageFetch | ImageRead | ImageSampleExplicitLod | ImageSampleImplicitLod => {
            Generic(&[Value, Value, ImageOperands])
        }
        ImageDrefGather | ImageSampleProjDrefImplicitLod | ImageWrite => Generic(&[Value, Value, Value, ImageOperands]),
        _ => return None,
    })
}

/// The name without `spirv.`. The dialect moves a vendor's suffix to the front, but for one.
pub fn core_name(op: Op) -> String {
    let name = format!("{op:?}");
    let moved = ["EXT", "KHR"].into_iter().find_map(|vendor| Some(format!("{vendor}.{}", name.strip_suffix(vendor)?)));
    moved.filter(|_| op != Op::GroupNonUniformRotateKHR).unwrap_or(name)
}

#[rustfmt::skip]
pub fn glsl_form(op: GlslStd450Op) -> Option<Form> {
    use GlslStd450Op::*;
    Some(match op {
        Acos | Acosh | Asin | Asinh | Atan | Atanh | Ceil | Cos | Cosh | Exp2 | Exp | FAbs | FSign | FindILsb | Floor
        | Fract | InverseSqrt | Log2 | Log | Normalize | RoundEven | Round | SAbs | SSign | Sin | Sinh | Sqrt | Tan
        | Tanh | Cross | FMax | FMin | Pow | Reflect | SMax | SMin | UMax | UMin | FClamp | Fma | SClamp
        | UClamp => Same,
        FindSMsb | FindUMsb | PackHalf2x16 | PackSnorm4x8 | UnpackHalf2x16 | UnpackSnorm4x8 => Signless,
        Distance | FMix | FrexpStruct | Ldexp | Length => Generic(&[]),
        _ => return None,
    })
}

#[rustfmt::skip]
pub fn capability(capability: Capability) -> Result<String> {
    match capability as u32 {
        4434 => Ok("StorageUniform16".into()),
        0..=71 | 4422..=4423 | 4427..=4431 | 4433..=4437 | 4439 | 4441..=4442 | 4445 | 4447..=4450 | 4464..=4468
        | 4471..=4472 | 4478..=4479 | 5008..=5010 | 5013 | 5015..=5016 | 5055 | 5116..=5118 | 5249 | 5251 | 5254..=5255
        | 5259..=5260 | 5265 | 5282..=5284 | 5291 | 5301..=5312 | 5340..=5341 | 5345..=5347 | 5353 | 5363 | 5372..=5373
        | 5378..=5379 | 5390 | 5612..=5613 | 5616 | 5629 | 6016..=6020 | 6022 | 6024..=6026 | 6033..=6034 | 6095
        | 6400 => Ok(format!("{capability:?}")),
        _ => lacks(format_args!("capability {capability:?}")),
    }
}

/// Those of Khronos and of several vendors together. The dialect has no operation of the others that we write.
const EXTENSIONS: &str = "\
    KHR_16bit_storage KHR_8bit_storage KHR_device_group KHR_float_controls KHR_physical_storage_buffer KHR_multiview \
    KHR_no_integer_wrap_decoration KHR_post_depth_coverage KHR_shader_atomic_counter_ops KHR_shader_ballot \
    KHR_shader_clock KHR_shader_draw_parameters KHR_storage_buffer_storage_class KHR_subgroup_vote \
    KHR_variable_pointers KHR_vulkan_memory_model KHR_expect_assume KHR_integer_dot_product KHR_bit_instructions \
    KHR_fragment_shading_rate KHR_workgroup_memory_explicit_layout KHR_ray_query KHR_ray_tracing \
    KHR_subgroup_uniform_control_flow KHR_linkonce_odr KHR_fragment_shader_barycentric KHR_ray_cull_mask \
    KHR_uniform_group_instructions KHR_subgroup_rotate KHR_non_semantic_info KHR_terminate_invocation \
    KHR_cooperative_matrix KHR_bfloat16 EXT_demote_to_helper_invocation EXT_descriptor_indexing \
    EXT_fragment_fully_covered EXT_fragment_invocation_density EXT_fragment_shader_interlock \
    EXT_physical_storage_buffer EXT_shader_stencil_export EXT_shader_viewport_index_layer EXT_shader_atomic_float_add \
    EXT_shader_atomic_float_min_max EXT_shader_image_int64 EXT_shader_atomic_float16_add EXT_mesh_shader \
    EXT_replicated_composites GOOGLE_decorate_string GOOGLE_hlsl_functionality1 GOOGLE_user_type";

pub fn extension(name: String) -> Result<String> {
    let is_known = EXTENSIONS.split(' ').any(|known| name.strip_prefix("SPV_") == Some(known));
    if is_known { Ok(name) } else { lacks(format_args!("extension {name}")) }
}

#[rustfmt::skip]
pub fn built_in(built_in: BuiltIn) -> Result<BuiltIn> {
    match built_in as u32 {
        0..=43 | 4416..=4420 | 4424..=4426 | 4432 | 4438 | 4440 | 4444 | 4992..=4998 | 5014 | 5253 | 5257..=5258
        | 5261..=5262 | 5264 | 5286..=5287 | 5292..=5296 | 5299 | 5319..=5327 | 5330..=5334 | 5351..=5352
        | 5374..=5377 | 6021 => Ok(built_in),
        _ => lacks(format_args!("built-in {built_in:?}")),
    }
}

pub fn execution_mode(mode: ExecutionMode) -> Result<ExecutionMode> {
    match mode as u32 {
        0..=36 | 4421 | 4446 | 4459..=4463 | 5017 | 5027 | 5079..=5084 | 5269..=5270 | 5298 | 5366..=5371 => Ok(mode),
        _ => lacks(format_args!("execution mode {mode:?}")),
    }
}

pub fn storage_class(class: StorageClass) -> Result<StorageClass> {
    match class as u32 {
        0..=12 | 5328..=5329 | 5338..=5339 | 5342..=5343 | 5349 | 5402 => Ok(class),
        _ => lacks(format_args!("storage class {class:?}")),
    }
}
