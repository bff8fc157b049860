//! The members of each enumeration that an operand can take.

use super::grammar::Enumeration;
use super::grammar::Kind::*;

#[rustfmt::skip]
pub(super) static SOURCE_LANGUAGE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Unknown", &[]), (1, "ESSL", &[]), (2, "GLSL", &[]), (3, "OpenCL_C", &[]), (4, "OpenCL_CPP", &[]),
    (5, "HLSL", &[]), (6, "CPP_for_OpenCL", &[]), (7, "SYCL", &[]), (8, "HERO_C", &[]), (9, "NZSL", &[]),
    (10, "WGSL", &[]), (11, "Slang", &[]), (12, "Zig", &[]), (13, "Rust", &[]), (14, "Pred", &[]),
    (15, "ApilaJai", &[]),
] };

#[rustfmt::skip]
pub(super) static ADDRESSING_MODEL: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Logical", &[]), (1, "Physical32", &[]), (2, "Physical64", &[]), (5348, "PhysicalStorageBuffer64", &[]),
] };

#[rustfmt::skip]
pub(super) static MEMORY_MODEL: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Simple", &[]), (1, "GLSL450", &[]), (2, "OpenCL", &[]), (3, "Vulkan", &[]),
] };

#[rustfmt::skip]
pub(super) static EXECUTION_MODEL: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Vertex", &[]), (1, "TessellationControl", &[]), (2, "TessellationEvaluation", &[]), (3, "Geometry", &[]),
    (4, "Fragment", &[]), (5, "GLCompute", &[]), (6, "Kernel", &[]), (5267, "TaskNV", &[]), (5268, "MeshNV", &[]),
    (5313, "RayGenerationKHR", &[]), (5314, "IntersectionKHR", &[]), (5315, "AnyHitKHR", &[]),
    (5316, "ClosestHitKHR", &[]), (5317, "MissKHR", &[]), (5318, "CallableKHR", &[]), (5364, "TaskEXT", &[]),
    (5365, "MeshEXT", &[]),
] };

#[rustfmt::skip]
pub(super) static EXECUTION_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Invocations", &[Literal]), (1, "SpacingEqual", &[]), (2, "SpacingFractionalEven", &[]),
    (3, "SpacingFractionalOdd", &[]), (4, "VertexOrderCw", &[]), (5, "VertexOrderCcw", &[]),
    (6, "PixelCenterInteger", &[]), (7, "OriginUpperLeft", &[]), (8, "OriginLowerLeft", &[]),
    (9, "EarlyFragmentTests", &[]), (10, "PointMode", &[]), (11, "Xfb", &[]), (12, "DepthReplacing", &[]),
    (14, "DepthGreater", &[]), (15, "DepthLess", &[]), (16, "DepthUnchanged", &[]),
    (17, "LocalSize", &[Literal, Literal, Literal]), (18, "LocalSizeHint", &[Literal, Literal, Literal]),
    (19, "InputPoints", &[]), (20, "InputLines", &[]), (21, "InputLinesAdjacency", &[]), (22, "Triangles", &[]),
    (23, "InputTrianglesAdjacency", &[]), (24, "Quads", &[]), (25, "Isolines", &[]), (26, "OutputVertices", &[Literal]),
    (27, "OutputPoints", &[]), (28, "OutputLineStrip", &[]), (29, "OutputTriangleStrip", &[]),
    (30, "VecTypeHint", &[Literal]), (31, "ContractionOff", &[]), (33, "Initializer", &[]), (34, "Finalizer", &[]),
    (35, "SubgroupSize", &[Literal]), (36, "SubgroupsPerWorkgroup", &[Literal]), (37, "SubgroupsPerWorkgroupId", &[Id]),
    (38, "LocalSizeId", &[Id, Id, Id]), (39, "LocalSizeHintId", &[Id, Id, Id]),
    (4169, "NonCoherentColorAttachmentReadEXT", &[]), (4170, "NonCoherentDepthAttachmentReadEXT", &[]),
    (4171, "NonCoherentStencilAttachmentReadEXT", &[]), (4421, "SubgroupUniformControlFlowKHR", &[]),
    (4446, "PostDepthCoverage", &[]), (4459, "DenormPreserve", &[Literal]), (4460, "DenormFlushToZero", &[Literal]),
    (4461, "SignedZeroInfNanPreserve", &[Literal]), (4462, "RoundingModeRTE", &[Literal]),
    (4463, "RoundingModeRTZ", &[Literal]), (4489, "NonCoherentTileAttachmentReadQCOM", &[]),
    (4490, "TileShadingRateQCOM", &[Literal, Literal, Literal]), (5017, "EarlyAndLateFragmentTestsAMD", &[]),
    (5027, "StencilRefReplacingEXT", &[]), (5069, "CoalescingAMDX", &[]), (5070, "IsApiEntryAMDX", &[Id]),
    (5071, "MaxNodeRecursionAMDX", &[Id]), (5072, "StaticNumWorkgroupsAMDX", &[Id, Id, Id]),
    (5073, "ShaderIndexAMDX", &[Id]), (5077, "MaxNumWorkgroupsAMDX", &[Id, Id, Id]),
    (5079, "StencilRefUnchangedFrontAMD", &[]), (5080, "StencilRefGreaterFrontAMD", &[]),
    (5081, "StencilRefLessFrontAMD", &[]), (5082, "StencilRefUnchangedBackAMD", &[]),
    (5083, "StencilRefGreaterBackAMD", &[]), (5084, "StencilRefLessBackAMD", &[]), (5088, "QuadDerivativesKHR", &[]),
    (5089, "RequireFullQuadsKHR", &[]), (5102, "SharesInputWithAMDX", &[Id, Id]), (5157, "ArithmeticPoisonKHR", &[]),
    (5269, "OutputLinesEXT", &[]), (5270, "OutputPrimitivesEXT", &[Literal]), (5289, "DerivativeGroupQuadsKHR", &[]),
    (5290, "DerivativeGroupLinearKHR", &[]), (5298, "OutputTrianglesEXT", &[]), (5366, "PixelInterlockOrderedEXT", &[]),
    (5367, "PixelInterlockUnorderedEXT", &[]), (5368, "SampleInterlockOrderedEXT", &[]),
    (5369, "SampleInterlockUnorderedEXT", &[]), (5370, "ShadingRateInterlockOrderedEXT", &[]),
    (5371, "ShadingRateInterlockUnorderedEXT", &[]), (5427, "Shader64BitIndexingEXT", &[]),
    (5618, "SharedLocalMemorySizeINTEL", &[Literal]), (5620, "RoundingModeRTPINTEL", &[Literal]),
    (5621, "RoundingModeRTNINTEL", &[Literal]), (5622, "FloatingPointModeALTINTEL", &[Literal]),
    (5623, "FloatingPointModeIEEEINTEL", &[Literal]), (5893, "MaxWorkgroupSizeINTEL", &[Literal, Literal, Literal]),
    (5894, "MaxWorkDimINTEL", &[Literal]), (5895, "NoGlobalOffsetINTEL", &[]),
    (5896, "NumSIMDWorkitemsINTEL", &[Literal]), (5903, "SchedulerTargetFmaxMhzINTEL", &[Literal]),
    (6023, "MaximallyReconvergesKHR", &[]), (6028, "FPFastMathDefault", &[Id, Id]),
    (6031, "OpacityMicromapIdKHR", &[Id]), (6154, "StreamingInterfaceINTEL", &[Literal]),
    (6160, "RegisterMapInterfaceINTEL", &[Literal]), (6417, "NamedBarrierCountINTEL", &[Literal]),
    (6461, "MaximumRegistersINTEL", &[Literal]), (6462, "MaximumRegistersIdINTEL", &[Id]),
    (6463, "NamedMaximumRegistersINTEL", &[Enum(&NAMED_MAXIMUM_NUMBER_OF_REGISTERS)]),
] };

#[rustfmt::skip]
pub(super) static CAPABILITY: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Matrix", &[]), (1, "Shader", &[]), (2, "Geometry", &[]), (3, "Tessellation", &[]), (4, "Addresses", &[]),
    (5, "Linkage", &[]), (6, "Kernel", &[]), (7, "Vector16", &[]), (8, "Float16Buffer", &[]), (9, "Float16", &[]),
    (10, "Float64", &[]), (11, "Int64", &[]), (12, "Int64Atomics", &[]), (13, "ImageBasic", &[]),
    (14, "ImageReadWrite", &[]), (15, "ImageMipmap", &[]), (17, "Pipes", &[]), (18, "Groups", &[]),
    (19, "DeviceEnqueue", &[]), (20, "LiteralSampler", &[]), (21, "AtomicStorage", &[]), (22, "Int16", &[]),
    (23, "TessellationPointSize", &[]), (24, "GeometryPointSize", &[]), (25, "ImageGatherExtended", &[]),
    (27, "StorageImageMultisample", &[]), (28, "UniformBufferArrayDynamicIndexing", &[]),
    (29, "SampledImageArrayDynamicIndexing", &[]), (30, "StorageBufferArrayDynamicIndexing", &[]),
    (31, "StorageImageArrayDynamicIndexing", &[]), (32, "ClipDistance", &[]), (33, "CullDistance", &[]),
    (34, "ImageCubeArray", &[]), (35, "SampleRateShading", &[]), (36, "ImageRect", &[]), (37, "SampledRect", &[]),
    (38, "GenericPointer", &[]), (39, "Int8", &[]), (40, "InputAttachment", &[]), (41, "SparseResidency", &[]),
    (42, "MinLod", &[]), (43, "Sampled1D", &[]), (44, "Image1D", &[]), (45, "SampledCubeArray", &[]),
    (46, "SampledBuffer", &[]), (47, "ImageBuffer", &[]), (48, "ImageMSArray", &[]),
    (49, "StorageImageExtendedFormats", &[]), (50, "ImageQuery", &[]), (51, "DerivativeControl", &[]),
    (52, "InterpolationFunction", &[]), (53, "TransformFeedback", &[]), (54, "GeometryStreams", &[]),
    (55, "StorageImageReadWithoutFormat", &[]), (56, "StorageImageWriteWithoutFormat", &[]), (57, "MultiViewport", &[]),
    (58, "SubgroupDispatch", &[]), (59, "NamedBarrier", &[]), (60, "PipeStorage", &[]), (61, "GroupNonUniform", &[]),
    (62, "GroupNonUniformVote", &[]), (63, "GroupNonUniformArithmetic", &[]), (64, "GroupNonUniformBallot", &[]),
    (65, "GroupNonUniformShuffle", &[]), (66, "GroupNonUniformShuffleRelative", &[]),
    (67, "GroupNonUniformClustered", &[]), (68, "GroupNonUniformQuad", &[]), (69, "ShaderLayer", &[]),
    (70, "ShaderViewportIndex", &[]), (71, "UniformDecoration", &[]), (4165, "CoreBuiltinsARM", &[]),
    (4166, "TileImageColorReadAccessEXT", &[]), (4167, "TileImageDepthReadAccessEXT", &[]),
    (4168, "TileImageStencilReadAccessEXT", &[]), (4174, "TensorsARM", &[]),
    (4175, "StorageTensorArrayDynamicIndexingARM", &[]), (4176, "StorageTensorArrayNonUniformIndexingARM", &[]),
    (4191, "GraphARM", &[]), (4201, "CooperativeMatrixLayoutsARM", &[]), (4212, "Float8EXT", &[]),
    (4213, "Float8CooperativeMatrixEXT", &[]), (4228, "Float6EXT", &[]), (4229, "Float4EXT", &[]),
    (4230, "Float8UnsignedE8M0EXT", &[]), (4231, "MXInt8EXT", &[]), (4232, "BitcastExtractEXT", &[]),
    (4422, "FragmentShadingRateKHR", &[]), (4423, "SubgroupBallotKHR", &[]), (4427, "DrawParameters", &[]),
    (4428, "WorkgroupMemoryExplicitLayoutKHR", &[]), (4429, "WorkgroupMemoryExplicitLayout8BitAccessKHR", &[]),
    (4430, "WorkgroupMemoryExplicitLayout16BitAccessKHR", &[]), (4431, "SubgroupVoteKHR", &[]),
    (4433, "StorageBuffer16BitAccess", &[]), (4434, "UniformAndStorageBuffer16BitAccess", &[]),
    (4435, "StoragePushConstant16", &[]), (4436, "StorageInputOutput16", &[]), (4437, "DeviceGroup", &[]),
    (4439, "MultiView", &[]), (4441, "VariablePointersStorageBuffer", &[]), (4442, "VariablePointers", &[]),
    (4445, "AtomicStorageOps", &[]), (4447, "SampleMaskPostDepthCoverage", &[]), (4448, "StorageBuffer8BitAccess", &[]),
    (4449, "UniformAndStorageBuffer8BitAccess", &[]), (4450, "StoragePushConstant8", &[]),
    (4464, "DenormPreserve", &[]), (4465, "DenormFlushToZero", &[]), (4466, "SignedZeroInfNanPreserve", &[]),
    (4467, "RoundingModeRTE", &[]), (4468, "RoundingModeRTZ", &[]), (4471, "RayQueryProvisionalKHR", &[]),
    (4472, "RayQueryKHR", &[]), (4473, "UntypedPointersKHR", &[]), (4478, "RayTraversalPrimitiveCullingKHR", &[]),
    (4479, "RayTracingKHR", &[]), (4484, "TextureSampleWeightedQCOM", &[]), (4485, "TextureBoxFilterQCOM", &[]),
    (4486, "TextureBlockMatchQCOM", &[]), (4495, "TileShadingQCOM", &[]),
    (4496, "CooperativeMatrixConversionQCOM", &[]), (4498, "TextureBlockMatch2QCOM", &[]),
    (4539, "MultipleWaitQueuesQCOM", &[]), (4543, "ImageGatherLinearQCOM", &[]),
    (4544, "ImageGatherExtendedModesQCOM", &[]), (5008, "Float16ImageAMD", &[]), (5009, "ImageGatherBiasLodAMD", &[]),
    (5010, "FragmentMaskAMD", &[]), (5013, "StencilExportEXT", &[]), (5015, "ImageReadWriteLodAMD", &[]),
    (5016, "Int64ImageEXT", &[]), (5055, "ShaderClockKHR", &[]), (5067, "ShaderEnqueueAMDX", &[]),
    (5087, "QuadControlKHR", &[]), (5112, "Int4TypeINTEL", &[]), (5114, "Int4CooperativeMatrixINTEL", &[]),
    (5116, "BFloat16TypeKHR", &[]), (5117, "BFloat16DotProductKHR", &[]), (5118, "BFloat16CooperativeMatrixKHR", &[]),
    (5120, "AbortKHR", &[]), (5128, "DescriptorHeapEXT", &[]), (5146, "ConstantDataKHR", &[]),
    (5156, "PoisonFreezeKHR", &[]), (5181, "WeakLinkageAMD", &[]), (5249, "SampleMaskOverrideCoverageNV", &[]),
    (5251, "GeometryShaderPassthroughNV", &[]), (5254, "ShaderViewportIndexLayerEXT", &[]),
    (5255, "ShaderViewportMaskNV", &[]), (5259, "ShaderStereoViewNV", &[]), (5260, "PerViewAttributesNV", &[]),
    (5265, "FragmentFullyCoveredEXT", &[]), (5266, "MeshShadingNV", &[]), (5282, "ImageFootprintNV", &[]),
    (5283, "MeshShadingEXT", &[]), (5284, "FragmentBarycentricKHR", &[]), (5288, "ComputeDerivativeGroupQuadsKHR", &[]),
    (5291, "FragmentDensityEXT", &[]), (5297, "GroupNonUniformPartitionedEXT", &[]), (5301, "ShaderNonUniform", &[]),
    (5302, "RuntimeDescriptorArray", &[]), (5303, "InputAttachmentArrayDynamicIndexing", &[]),
    (5304, "UniformTexelBufferArrayDynamicIndexing", &[]), (5305, "StorageTexelBufferArrayDynamicIndexing", &[]),
    (5306, "UniformBufferArrayNonUniformIndexing", &[]), (5307, "SampledImageArrayNonUniformIndexing", &[]),
    (5308, "StorageBufferArrayNonUniformIndexing", &[]), (5309, "StorageImageArrayNonUniformIndexing", &[]),
    (5310, "InputAttachmentArrayNonUniformIndexing", &[]), (5311, "UniformTexelBufferArrayNonUniformIndexing", &[]),
    (5312, "StorageTexelBufferArrayNonUniformIndexing", &[]), (5336, "RayTracingPositionFetchKHR", &[]),
    (5340, "RayTracingNV", &[]), (5341, "RayTracingMotionBlurNV", &[]), (5345, "VulkanMemoryModel", &[]),
    (5346, "VulkanMemoryModelDeviceScope", &[]), (5347, "PhysicalStorageBufferAddresses", &[]),
    (5350, "ComputeDerivativeGroupLinearKHR", &[]), (5353, "RayTracingProvisionalKHR", &[]),
    (5357, "CooperativeMatrixNV", &[]), (5363, "FragmentShaderSampleInterlockEXT", &[]),
    (5372, "FragmentShaderShadingRateInterlockEXT", &[]), (5373, "ShaderSMBuiltinsNV", &[]),
    (5378, "FragmentShaderPixelInterlockEXT", &[]), (5379, "DemoteToHelperInvocation", &[]),
    (5380, "DisplacementMicromapNV", &[]), (5381, "RayTracingOpacityMicromapEXT", &[]),
    (5383, "ShaderInvocationReorderNV", &[]), (5388, "ShaderInvocationReorderEXT", &[]),
    (5390, "BindlessTextureNV", &[]), (5391, "RayQueryPositionFetchKHR", &[]), (5394, "CooperativeVectorNV", &[]),
    (5404, "AtomicFloat16VectorNV", &[]), (5409, "RayTracingDisplacementMicromapNV", &[]),
    (5414, "RawAccessChainsNV", &[]), (5418, "RayTracingSpheresGeometryNV", &[]),
    (5419, "RayTracingLinearSweptSpheresGeometryNV", &[]), (5423, "PushConstantBanksNV", &[]),
    (5425, "LongVectorEXT", &[]), (5426, "Shader64BitIndexingEXT", &[]), (5429, "CooperativeMatrixConversionsEXT", &[]),
    (5430, "CooperativeMatrixReductionsNV", &[]), (5431, "CooperativeMatrixConversionsNV", &[]),
    (5432, "CooperativeMatrixPerElementOperationsNV", &[]), (5433, "CooperativeMatrixTensorAddressingNV", &[]),
    (5434, "CooperativeMatrixBlockLoadsNV", &[]), (5435, "CooperativeVectorTrainingNV", &[]),
    (5437, "RayTracingClusterAccelerationStructureNV", &[]), (5438, "CooperativeMatrixGetCoordinateEXT", &[]),
    (5439, "TensorAddressingNV", &[]), (5447, "CooperativeMatrixDecodeVectorNV", &[]),
    (5568, "SubgroupShuffleINTEL", &[]), (5569, "SubgroupBufferBlockIOINTEL", &[]),
    (5570, "SubgroupImageBlockIOINTEL", &[]), (5579, "SubgroupImageMediaBlockIOINTEL", &[]),
    (5582, "RoundToInfinityINTEL", &[]), (5583, "FloatingPointModeINTEL", &[]), (5584, "IntegerFunctions2INTEL", &[]),
    (5603, "FunctionPointersINTEL", &[]), (5604, "IndirectReferencesINTEL", &[]), (5606, "AsmINTEL", &[]),
    (5612, "AtomicFloat32MinMaxEXT", &[]), (5613, "AtomicFloat64MinMaxEXT", &[]), (5616, "AtomicFloat16MinMaxEXT", &[]),
    (5617, "VectorComputeINTEL", &[]), (5619, "VectorAnyINTEL", &[]), (5629, "ExpectAssumeKHR", &[]),
    (5696, "SubgroupAvcMotionEstimationINTEL", &[]), (5697, "SubgroupAvcMotionEstimationIntraINTEL", &[]),
    (5698, "SubgroupAvcMotionEstimationChromaINTEL", &[]), (5817, "VariableLengthArrayINTEL", &[]),
    (5821, "FunctionFloatControlINTEL", &[]), (5824, "FPGAMemoryAttributesALTERA", &[]),
    (5837, "FPFastMathModeINTEL", &[]), (5844, "ArbitraryPrecisionIntegersALTERA", &[]),
    (5845, "ArbitraryPrecisionFloatingPointALTERA", &[]), (5886, "UnstructuredLoopControlsINTEL", &[]),
    (5888, "FPGALoopControlsALTERA", &[]), (5892, "KernelAttributesINTEL", &[]),
    (5897, "FPGAKernelAttributesINTEL", &[]), (5898, "FPGAMemoryAccessesALTERA", &[]),
    (5904, "FPGAClusterAttributesALTERA", &[]), (5906, "LoopFuseALTERA", &[]), (5908, "FPGADSPControlALTERA", &[]),
    (5910, "MemoryAccessAliasingINTEL", &[]), (5916, "FPGAInvocationPipeliningAttributesALTERA", &[]),
    (5920, "FPGABufferLocationALTERA", &[]), (5922, "ArbitraryPrecisionFixedPointALTERA", &[]),
    (5935, "USMStorageClassesALTERA", &[]), (5939, "RuntimeAlignedAttributeALTERA", &[]), (5943, "IOPipesALTERA", &[]),
    (5945, "BlockingPipesALTERA", &[]), (5948, "FPGARegALTERA", &[]), (6016, "DotProductInputAll", &[]),
    (6017, "DotProductInput4x8Bit", &[]), (6018, "DotProductInput4x8BitPacked", &[]), (6019, "DotProduct", &[]),
    (6020, "RayCullMaskKHR", &[]), (6022, "CooperativeMatrixKHR", &[]), (6024, "ReplicatedCompositesEXT", &[]),
    (6025, "BitInstructions", &[]), (6026, "GroupNonUniformRotateKHR", &[]), (6029, "FloatControls2", &[]),
    (6030, "FMAKHR", &[]), (6032, "RayTracingOpacityMicromapExecutionModeKHR", &[]), (6033, "AtomicFloat32AddEXT", &[]),
    (6034, "AtomicFloat64AddEXT", &[]), (6089, "LongCompositesINTEL", &[]), (6094, "OptNoneEXT", &[]),
    (6095, "AtomicFloat16AddEXT", &[]), (6114, "DebugInfoModuleINTEL", &[]), (6115, "BFloat16ConversionINTEL", &[]),
    (6141, "SplitBarrierINTEL", &[]), (6144, "ArithmeticFenceEXT", &[]), (6150, "FPGAClusterAttributesV2ALTERA", &[]),
    (6161, "FPGAKernelAttributesv2INTEL", &[]), (6162, "TaskSequenceALTERA", &[]), (6169, "FPMaxErrorINTEL", &[]),
    (6171, "FPGALatencyControlALTERA", &[]), (6174, "FPGAArgumentInterfacesALTERA", &[]),
    (6187, "GlobalVariableHostAccessINTEL", &[]), (6189, "GlobalVariableFPGADecorationsALTERA", &[]),
    (6220, "SubgroupBufferPrefetchINTEL", &[]), (6228, "Subgroup2DBlockIOINTEL", &[]),
    (6229, "Subgroup2DBlockTransformINTEL", &[]), (6230, "Subgroup2DBlockTransposeINTEL", &[]),
    (6236, "SubgroupMatrixMultiplyAccumulateINTEL", &[]), (6241, "TernaryBitwiseFunctionINTEL", &[]),
    (6243, "UntypedVariableLengthArrayINTEL", &[]), (6245, "SpecConditionalINTEL", &[]),
    (6246, "FunctionVariantsINTEL", &[]), (6257, "PredicatedIOINTEL", &[]), (6265, "RoundedDivideSqrtINTEL", &[]),
    (6400, "GroupUniformArithmeticKHR", &[]), (6425, "TensorFloat32RoundingINTEL", &[]),
    (6427, "MaskedGatherScatterINTEL", &[]), (6441, "CacheControlsINTEL", &[]), (6460, "RegisterLimitsINTEL", &[]),
    (6528, "BindlessImagesINTEL", &[]), (6912, "DotProductFloat16AccFloat32VALVE", &[]),
    (6913, "DotProductFloat16AccFloat16VALVE", &[]), (6914, "DotProductBFloat16AccVALVE", &[]),
    (6915, "DotProductFloat8AccFloat32VALVE", &[]), (7041, "IntrinsicSAMSUNG", &[]),
] };

#[rustfmt::skip]
pub(super) static FP_ENCODING: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "BFloat16KHR", &[]), (4214, "Float8E4M3EXT", &[]), (4215, "Float8E5M2EXT", &[]), (4223, "Float6E2M3EXT", &[]),
    (4224, "Float6E3M2EXT", &[]), (4225, "Float4E2M1EXT", &[]), (4226, "Float8UnsignedE8M0EXT", &[]),
    (4227, "MXInt8EXT", &[]),
] };

#[rustfmt::skip]
pub(super) static DIM: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "1D", &[]), (1, "2D", &[]), (2, "3D", &[]), (3, "Cube", &[]), (4, "Rect", &[]), (5, "Buffer", &[]),
    (6, "SubpassData", &[]), (4173, "TileImageDataEXT", &[]),
] };

#[rustfmt::skip]
pub(super) static IMAGE_FORMAT: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Unknown", &[]), (1, "Rgba32f", &[]), (2, "Rgba16f", &[]), (3, "R32f", &[]), (4, "Rgba8", &[]),
    (5, "Rgba8Snorm", &[]), (6, "Rg32f", &[]), (7, "Rg16f", &[]), (8, "R11fG11fB10f", &[]), (9, "R16f", &[]),
    (10, "Rgba16", &[]), (11, "Rgb10A2", &[]), (12, "Rg16", &[]), (13, "Rg8", &[]), (14, "R16", &[]), (15, "R8", &[]),
    (16, "Rgba16Snorm", &[]), (17, "Rg16Snorm", &[]), (18, "Rg8Snorm", &[]), (19, "R16Snorm", &[]),
    (20, "R8Snorm", &[]), (21, "Rgba32i", &[]), (22, "Rgba16i", &[]), (23, "Rgba8i", &[]), (24, "R32i", &[]),
    (25, "Rg32i", &[]), (26, "Rg16i", &[]), (27, "Rg8i", &[]), (28, "R16i", &[]), (29, "R8i", &[]),
    (30, "Rgba32ui", &[]), (31, "Rgba16ui", &[]), (32, "Rgba8ui", &[]), (33, "R32ui", &[]), (34, "Rgb10a2ui", &[]),
    (35, "Rg32ui", &[]), (36, "Rg16ui", &[]), (37, "Rg8ui", &[]), (38, "R16ui", &[]), (39, "R8ui", &[]),
    (40, "R64ui", &[]), (41, "R64i", &[]),
] };

#[rustfmt::skip]
pub(super) static ACCESS_QUALIFIER: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "ReadOnly", &[]), (1, "WriteOnly", &[]), (2, "ReadWrite", &[]),
] };

#[rustfmt::skip]
pub(super) static STORAGE_CLASS: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "UniformConstant", &[]), (1, "Input", &[]), (2, "Uniform", &[]), (3, "Output", &[]), (4, "Workgroup", &[]),
    (5, "CrossWorkgroup", &[]), (6, "Private", &[]), (7, "Function", &[]), (8, "Generic", &[]),
    (9, "PushConstant", &[]), (10, "AtomicCounter", &[]), (11, "Image", &[]), (12, "StorageBuffer", &[]),
    (4172, "TileImageEXT", &[]), (4491, "TileAttachmentQCOM", &[]), (5068, "NodePayloadAMDX", &[]),
    (5328, "CallableDataKHR", &[]), (5329, "IncomingCallableDataKHR", &[]), (5338, "RayPayloadKHR", &[]),
    (5339, "HitAttributeKHR", &[]), (5342, "IncomingRayPayloadKHR", &[]), (5343, "ShaderRecordBufferKHR", &[]),
    (5349, "PhysicalStorageBuffer", &[]), (5385, "HitObjectAttributeNV", &[]), (5402, "TaskPayloadWorkgroupEXT", &[]),
    (5411, "HitObjectAttributeEXT", &[]), (5605, "CodeSectionINTEL", &[]), (5936, "DeviceOnlyALTERA", &[]),
    (5937, "HostOnlyALTERA", &[]),
] };

#[rustfmt::skip]
pub(super) static SAMPLER_ADDRESSING_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "None", &[]), (1, "ClampToEdge", &[]), (2, "Clamp", &[]), (3, "Repeat", &[]), (4, "RepeatMirrored", &[]),
] };

#[rustfmt::skip]
pub(super) static SAMPLER_FILTER_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Nearest", &[]), (1, "Linear", &[]),
] };

#[rustfmt::skip]
pub(super) static FUNCTION_CONTROL: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "Inline", &[]), (2, "DontInline", &[]), (4, "Pure", &[]), (8, "Const", &[]),
    (65536, "OptNoneEXT", &[]),
] };

#[rustfmt::skip]
pub(super) static MEMORY_ACCESS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "Volatile", &[]), (2, "Aligned", &[Literal]), (4, "Nontemporal", &[]),
    (8, "MakePointerAvailable", &[Id]), (16, "MakePointerVisible", &[Id]), (32, "NonPrivatePointer", &[]),
    (65536, "AliasScopeINTELMask", &[Id]), (131072, "NoAliasINTELMask", &[Id]),
] };

#[rustfmt::skip]
pub(super) static DECORATION: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "RelaxedPrecision", &[]), (1, "SpecId", &[Literal]), (2, "Block", &[]), (3, "BufferBlock", &[]),
    (4, "RowMajor", &[]), (5, "ColMajor", &[]), (6, "ArrayStride", &[Literal]), (7, "MatrixStride", &[Literal]),
    (8, "GLSLShared", &[]), (9, "GLSLPacked", &[]), (10, "CPacked", &[]), (11, "BuiltIn", &[Enum(&BUILT_IN)]),
    (13, "NoPerspective", &[]), (14, "Flat", &[]), (15, "Patch", &[]), (16, "Centroid", &[]), (17, "Sample", &[]),
    (18, "Invariant", &[]), (19, "Restrict", &[]), (20, "Aliased", &[]), (21, "Volatile", &[]), (22, "Constant", &[]),
    (23, "Coherent", &[]), (24, "NonWritable", &[]), (25, "NonReadable", &[]), (26, "Uniform", &[]),
    (27, "UniformId", &[Id]), (28, "SaturatedConversion", &[]), (29, "Stream", &[Literal]),
    (30, "Location", &[Literal]), (31, "Component", &[Literal]), (32, "Index", &[Literal]), (33, "Binding", &[Literal]),
    (34, "DescriptorSet", &[Literal]), (35, "Offset", &[Literal]), (36, "XfbBuffer", &[Literal]),
    (37, "XfbStride", &[Literal]), (38, "FuncParamAttr", &[Enum(&FUNCTION_PARAMETER_ATTRIBUTE)]),
    (39, "FPRoundingMode", &[Enum(&FP_ROUNDING_MODE)]), (40, "FPFastMathMode", &[Enum(&FP_FAST_MATH_MODE)]),
    (41, "LinkageAttributes", &[Text, Enum(&LINKAGE_TYPE)]), (42, "NoContraction", &[]),
    (43, "InputAttachmentIndex", &[Literal]), (44, "Alignment", &[Literal]), (45, "MaxByteOffset", &[Literal]),
    (46, "AlignmentId", &[Id]), (47, "MaxByteOffsetId", &[Id]),
    (4216, "SaturatedToLargestFloat8NormalConversionEXT", &[]), (4469, "NoSignedWrap", &[]),
    (4470, "NoUnsignedWrap", &[]), (4487, "WeightTextureQCOM", &[]), (4488, "BlockMatchTextureQCOM", &[]),
    (4499, "BlockMatchSamplerQCOM", &[]), (4999, "ExplicitInterpAMD", &[]),
    (5019, "NodeSharesPayloadLimitsWithAMDX", &[Id]), (5020, "NodeMaxPayloadsAMDX", &[Id]),
    (5078, "TrackFinishWritingAMDX", &[]), (5091, "PayloadNodeNameAMDX", &[Id]),
    (5098, "PayloadNodeBaseIndexAMDX", &[Id]), (5099, "PayloadNodeSparseArrayAMDX", &[]),
    (5100, "PayloadNodeArraySizeAMDX", &[Id]), (5105, "PayloadDispatchIndirectAMDX", &[]),
    (5124, "ArrayStrideIdEXT", &[Id]), (5125, "OffsetIdEXT", &[Id]), (5145, "UTFEncodedKHR", &[]),
    (5248, "OverrideCoverageNV", &[]), (5250, "PassthroughNV", &[]), (5252, "ViewportRelativeNV", &[]),
    (5256, "SecondaryViewportRelativeNV", &[Literal]), (5271, "PerPrimitiveEXT", &[]), (5272, "PerViewNV", &[]),
    (5273, "PerTaskNV", &[]), (5285, "PerVertexKHR", &[]), (5300, "NonUniform", &[]), (5355, "RestrictPointer", &[]),
    (5356, "AliasedPointer", &[]), (5358, "MemberOffsetNV", &[Literal]), (5386, "HitObjectShaderRecordBufferNV", &[]),
    (5389, "HitObjectShaderRecordBufferEXT", &[]), (5397, "BankNV", &[Literal]), (5398, "BindlessSamplerNV", &[]),
    (5399, "BindlessImageNV", &[]), (5400, "BoundSamplerNV", &[]), (5401, "BoundImageNV", &[]),
    (5440, "CooperativeMatrixTransposeEXT", &[]), (5599, "SIMTCallINTEL", &[Literal]),
    (5602, "ReferencedIndirectlyINTEL", &[]), (5607, "ClobberINTEL", &[Text]), (5608, "SideEffectsINTEL", &[]),
    (5624, "VectorComputeVariableINTEL", &[]), (5625, "FuncParamIOKindINTEL", &[Literal]),
    (5626, "VectorComputeFunctionINTEL", &[]), (5627, "StackCallINTEL", &[]),
    (5628, "GlobalVariableOffsetINTEL", &[Literal]), (5634, "CounterBuffer", &[Id]), (5635, "UserSemantic", &[Text]),
    (5636, "UserTypeGOOGLE", &[Text]), (5822, "FunctionRoundingModeINTEL", &[Literal, Enum(&FP_ROUNDING_MODE)]),
    (5823, "FunctionDenormModeINTEL", &[Literal, Enum(&FP_DENORM_MODE)]), (5825, "RegisterALTERA", &[]),
    (5826, "MemoryALTERA", &[Text]), (5827, "NumbanksALTERA", &[Literal]), (5828, "BankwidthALTERA", &[Literal]),
    (5829, "MaxPrivateCopiesALTERA", &[Literal]), (5830, "SinglepumpALTERA", &[]), (5831, "DoublepumpALTERA", &[]),
    (5832, "MaxReplicatesALTERA", &[Literal]), (5833, "SimpleDualPortALTERA", &[]),
    (5834, "MergeALTERA", &[Text, Text]), (5835, "BankBitsALTERA", &[Literals]),
    (5836, "ForcePow2DepthALTERA", &[Literal]), (5883, "StridesizeALTERA", &[Literal]),
    (5884, "WordsizeALTERA", &[Literal]), (5885, "TrueDualPortALTERA", &[]), (5899, "BurstCoalesceALTERA", &[]),
    (5900, "CacheSizeALTERA", &[Literal]), (5901, "DontStaticallyCoalesceALTERA", &[]),
    (5902, "PrefetchALTERA", &[Literal]), (5905, "StallEnableALTERA", &[]), (5907, "FuseLoopsInFunctionALTERA", &[]),
    (5909, "MathOpDSPModeALTERA", &[Literal, Literal]), (5914, "AliasScopeINTEL", &[Id]), (5915, "NoAliasINTEL", &[Id]),
    (5917, "InitiationIntervalALTERA", &[Literal]), (5918, "MaxConcurrencyALTERA", &[Literal]),
    (5919, "PipelineEnableALTERA", &[Literal]), (5921, "BufferLocationALTERA", &[Literal]),
    (5944, "IOPipeStorageALTERA", &[Literal]),
    (6080, "FunctionFloatingPointModeINTEL", &[Literal, Enum(&FP_OPERATION_MODE)]),
    (6085, "SingleElementVectorINTEL", &[]), (6087, "VectorComputeCallableFunctionINTEL", &[]),
    (6140, "MediaBlockIOINTEL", &[]), (6151, "StallFreeALTERA", &[]), (6170, "FPMaxErrorDecorationINTEL", &[Literal]),
    (6172, "LatencyControlLabelALTERA", &[Literal]),
    (6173, "LatencyControlConstraintALTERA", &[Literal, Literal, Literal]), (6175, "ConduitKernelArgumentALTERA", &[]),
    (6176, "RegisterMapKernelArgumentALTERA", &[]), (6177, "MMHostInterfaceAddressWidthALTERA", &[Literal]),
    (6178, "MMHostInterfaceDataWidthALTERA", &[Literal]), (6179, "MMHostInterfaceLatencyALTERA", &[Literal]),
    (6180, "MMHostInterfaceReadWriteModeALTERA", &[Enum(&ACCESS_QUALIFIER)]),
    (6181, "MMHostInterfaceMaxBurstALTERA", &[Literal]), (6182, "MMHostInterfaceWaitRequestALTERA", &[Literal]),
    (6183, "StableKernelArgumentALTERA", &[]), (6188, "HostAccessINTEL", &[Enum(&HOST_ACCESS_QUALIFIER), Text]),
    (6190, "InitModeALTERA", &[Enum(&INITIALIZATION_MODE_QUALIFIER)]),
    (6191, "ImplementInRegisterMapALTERA", &[Literal]), (6247, "ConditionalINTEL", &[Id]),
    (6442, "CacheControlLoadINTEL", &[Literal, Enum(&LOAD_CACHE_CONTROL)]),
    (6443, "CacheControlStoreINTEL", &[Literal, Enum(&STORE_CACHE_CONTROL)]), (7040, "IntrinsicSAMSUNG", &[Literal]),
] };

#[rustfmt::skip]
pub(super) static IMAGE_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "Bias", &[Id]), (2, "Lod", &[Id]), (4, "Grad", &[Id, Id]), (8, "ConstOffset", &[Id]),
    (16, "Offset", &[Id]), (32, "ConstOffsets", &[Id]), (64, "Sample", &[Id]), (128, "MinLod", &[Id]),
    (256, "MakeTexelAvailable", &[Id]), (512, "MakeTexelVisible", &[Id]), (1024, "NonPrivateTexel", &[]),
    (2048, "VolatileTexel", &[]), (4096, "SignExtend", &[]), (8192, "ZeroExtend", &[]), (16384, "Nontemporal", &[]),
    (65536, "Offsets", &[Id]),
] };

#[rustfmt::skip]
pub(super) static LOOP_CONTROL: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "Unroll", &[]), (2, "DontUnroll", &[]), (4, "DependencyInfinite", &[]),
    (8, "DependencyLength", &[Literal]), (16, "MinIterations", &[Literal]), (32, "MaxIterations", &[Literal]),
    (64, "IterationMultiple", &[Literal]), (128, "PeelCount", &[Literal]), (256, "PartialCount", &[Literal]),
    (65536, "InitiationIntervalALTERA", &[Literal]), (131072, "MaxConcurrencyALTERA", &[Literal]),
    (262144, "DependencyArrayALTERA", &[Literal]), (524288, "PipelineEnableALTERA", &[Literal]),
    (1048576, "LoopCoalesceALTERA", &[Literal]), (2097152, "MaxInterleavingALTERA", &[Literal]),
    (4194304, "SpeculatedIterationsALTERA", &[Literal]), (8388608, "NoFusionALTERA", &[]),
    (16777216, "LoopCountALTERA", &[Literal]), (33554432, "MaxReinvocationDelayALTERA", &[Literal]),
    (268435456, "MultipleWaitQueuesQCOM", &[Literal]),
] };

#[rustfmt::skip]
pub(super) static SELECTION_CONTROL: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "Flatten", &[]), (2, "DontFlatten", &[]),
] };

#[rustfmt::skip]
pub(super) static GROUP_OPERATION: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Reduce", &[]), (1, "InclusiveScan", &[]), (2, "ExclusiveScan", &[]), (3, "ClusteredReduce", &[]),
    (6, "PartitionedReduceEXT", &[]), (7, "PartitionedInclusiveScanEXT", &[]), (8, "PartitionedExclusiveScanEXT", &[]),
] };

#[rustfmt::skip]
pub(super) static TENSOR_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "NoneARM", &[]), (1, "NontemporalARM", &[]), (2, "OutOfBoundsValueARM", &[Id]),
    (4, "MakeElementAvailableARM", &[Id]), (8, "MakeElementVisibleARM", &[Id]), (16, "NonPrivateElementARM", &[]),
] };

#[rustfmt::skip]
pub(super) static PACKED_VECTOR_FORMAT: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "PackedVectorFormat4x8Bit", &[]),
] };

#[rustfmt::skip]
pub(super) static COOPERATIVE_MATRIX_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "NoneKHR", &[]), (1, "MatrixASignedComponentsKHR", &[]), (2, "MatrixBSignedComponentsKHR", &[]),
    (4, "MatrixCSignedComponentsKHR", &[]), (8, "MatrixResultSignedComponentsKHR", &[]),
    (16, "SaturatingAccumulationKHR", &[]),
] };

#[rustfmt::skip]
pub(super) static COOPERATIVE_MATRIX_REDUCE: Enumeration = Enumeration { is_mask: true, members: &[
    (1, "Row", &[]), (2, "Column", &[]), (4, "2x2", &[]),
] };

#[rustfmt::skip]
pub(super) static TENSOR_ADDRESSING_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "TensorView", &[Id]), (2, "DecodeFunc", &[Id]), (4, "DecodeVectorFunc", &[Id]),
] };

#[rustfmt::skip]
pub(super) static RAW_ACCESS_CHAIN_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "RobustnessPerComponentNV", &[]), (2, "RobustnessPerElementNV", &[]),
] };

#[rustfmt::skip]
pub(super) static MATRIX_MULTIPLY_ACCUMULATE_OPERANDS: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "MatrixASignedComponentsINTEL", &[]), (2, "MatrixBSignedComponentsINTEL", &[]),
    (4, "MatrixCBFloat16INTEL", &[]), (8, "MatrixResultBFloat16INTEL", &[]), (16, "MatrixAPackedInt8INTEL", &[]),
    (32, "MatrixBPackedInt8INTEL", &[]), (64, "MatrixAPackedInt4INTEL", &[]), (128, "MatrixBPackedInt4INTEL", &[]),
    (256, "MatrixATF32INTEL", &[]), (512, "MatrixBTF32INTEL", &[]), (1024, "MatrixAPackedFloat16INTEL", &[]),
    (2048, "MatrixBPackedFloat16INTEL", &[]), (4096, "MatrixAPackedBFloat16INTEL", &[]),
    (8192, "MatrixBPackedBFloat16INTEL", &[]),
] };

#[rustfmt::skip]
static NAMED_MAXIMUM_NUMBER_OF_REGISTERS: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "AutoINTEL", &[]),
] };

#[rustfmt::skip]
static BUILT_IN: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Position", &[]), (1, "PointSize", &[]), (3, "ClipDistance", &[]), (4, "CullDistance", &[]),
    (5, "VertexId", &[]), (6, "InstanceId", &[]), (7, "PrimitiveId", &[]), (8, "InvocationId", &[]), (9, "Layer", &[]),
    (10, "ViewportIndex", &[]), (11, "TessLevelOuter", &[]), (12, "TessLevelInner", &[]), (13, "TessCoord", &[]),
    (14, "PatchVertices", &[]), (15, "FragCoord", &[]), (16, "PointCoord", &[]), (17, "FrontFacing", &[]),
    (18, "SampleId", &[]), (19, "SamplePosition", &[]), (20, "SampleMask", &[]), (22, "FragDepth", &[]),
    (23, "HelperInvocation", &[]), (24, "NumWorkgroups", &[]), (25, "WorkgroupSize", &[]), (26, "WorkgroupId", &[]),
    (27, "LocalInvocationId", &[]), (28, "GlobalInvocationId", &[]), (29, "LocalInvocationIndex", &[]),
    (30, "WorkDim", &[]), (31, "GlobalSize", &[]), (32, "EnqueuedWorkgroupSize", &[]), (33, "GlobalOffset", &[]),
    (34, "GlobalLinearId", &[]), (36, "SubgroupSize", &[]), (37, "SubgroupMaxSize", &[]), (38, "NumSubgroups", &[]),
    (39, "NumEnqueuedSubgroups", &[]), (40, "SubgroupId", &[]), (41, "SubgroupLocalInvocationId", &[]),
    (42, "VertexIndex", &[]), (43, "InstanceIndex", &[]), (4160, "CoreIDARM", &[]), (4161, "CoreCountARM", &[]),
    (4162, "CoreMaxIDARM", &[]), (4163, "WarpIDARM", &[]), (4164, "WarpMaxIDARM", &[]), (4416, "SubgroupEqMask", &[]),
    (4417, "SubgroupGeMask", &[]), (4418, "SubgroupGtMask", &[]), (4419, "SubgroupLeMask", &[]),
    (4420, "SubgroupLtMask", &[]), (4424, "BaseVertex", &[]), (4425, "BaseInstance", &[]), (4426, "DrawIndex", &[]),
    (4432, "PrimitiveShadingRateKHR", &[]), (4438, "DeviceIndex", &[]), (4440, "ViewIndex", &[]),
    (4444, "ShadingRateKHR", &[]), (4492, "TileOffsetQCOM", &[]), (4493, "TileDimensionQCOM", &[]),
    (4494, "TileApronSizeQCOM", &[]), (4992, "BaryCoordNoPerspAMD", &[]), (4993, "BaryCoordNoPerspCentroidAMD", &[]),
    (4994, "BaryCoordNoPerspSampleAMD", &[]), (4995, "BaryCoordSmoothAMD", &[]),
    (4996, "BaryCoordSmoothCentroidAMD", &[]), (4997, "BaryCoordSmoothSampleAMD", &[]),
    (4998, "BaryCoordPullModelAMD", &[]), (5014, "FragStencilRefEXT", &[]), (5021, "RemainingRecursionLevelsAMDX", &[]),
    (5073, "ShaderIndexAMDX", &[]), (5122, "SamplerHeapEXT", &[]), (5123, "ResourceHeapEXT", &[]),
    (5253, "ViewportMaskNV", &[]), (5257, "SecondaryPositionNV", &[]), (5258, "SecondaryViewportMaskNV", &[]),
    (5261, "PositionPerViewNV", &[]), (5262, "ViewportMaskPerViewNV", &[]), (5264, "FullyCoveredEXT", &[]),
    (5274, "TaskCountNV", &[]), (5275, "PrimitiveCountNV", &[]), (5276, "PrimitiveIndicesNV", &[]),
    (5277, "ClipDistancePerViewNV", &[]), (5278, "CullDistancePerViewNV", &[]), (5279, "LayerPerViewNV", &[]),
    (5280, "MeshViewCountNV", &[]), (5281, "MeshViewIndicesNV", &[]), (5286, "BaryCoordKHR", &[]),
    (5287, "BaryCoordNoPerspKHR", &[]), (5292, "FragSizeEXT", &[]), (5293, "FragInvocationCountEXT", &[]),
    (5294, "PrimitivePointIndicesEXT", &[]), (5295, "PrimitiveLineIndicesEXT", &[]),
    (5296, "PrimitiveTriangleIndicesEXT", &[]), (5299, "CullPrimitiveEXT", &[]), (5319, "LaunchIdKHR", &[]),
    (5320, "LaunchSizeKHR", &[]), (5321, "WorldRayOriginKHR", &[]), (5322, "WorldRayDirectionKHR", &[]),
    (5323, "ObjectRayOriginKHR", &[]), (5324, "ObjectRayDirectionKHR", &[]), (5325, "RayTminKHR", &[]),
    (5326, "RayTmaxKHR", &[]), (5327, "InstanceCustomIndexKHR", &[]), (5330, "ObjectToWorldKHR", &[]),
    (5331, "WorldToObjectKHR", &[]), (5332, "HitTNV", &[]), (5333, "HitKindKHR", &[]), (5334, "CurrentRayTimeNV", &[]),
    (5335, "HitTriangleVertexPositionsKHR", &[]), (5337, "HitMicroTriangleVertexPositionsNV", &[]),
    (5344, "HitMicroTriangleVertexBarycentricsNV", &[]), (5351, "IncomingRayFlagsKHR", &[]),
    (5352, "RayGeometryIndexKHR", &[]), (5359, "HitIsSphereNV", &[]), (5360, "HitIsLSSNV", &[]),
    (5361, "HitSpherePositionNV", &[]), (5374, "WarpsPerSMNV", &[]), (5375, "SMCountNV", &[]), (5376, "WarpIDNV", &[]),
    (5377, "SMIDNV", &[]), (5396, "HitLSSPositionsNV", &[]), (5405, "HitKindFrontFacingMicroTriangleNV", &[]),
    (5406, "HitKindBackFacingMicroTriangleNV", &[]), (5420, "HitSphereRadiusNV", &[]), (5421, "HitLSSRadiiNV", &[]),
    (5436, "ClusterIDNV", &[]), (6021, "CullMaskKHR", &[]),
] };

#[rustfmt::skip]
static FUNCTION_PARAMETER_ATTRIBUTE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Zext", &[]), (1, "Sext", &[]), (2, "ByVal", &[]), (3, "Sret", &[]), (4, "NoAlias", &[]), (5, "NoCapture", &[]),
    (6, "NoWrite", &[]), (7, "NoReadWrite", &[]), (5940, "RuntimeAlignedALTERA", &[]),
] };

#[rustfmt::skip]
static FP_ROUNDING_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "RTE", &[]), (1, "RTZ", &[]), (2, "RTP", &[]), (3, "RTN", &[]),
] };

#[rustfmt::skip]
static FP_FAST_MATH_MODE: Enumeration = Enumeration { is_mask: true, members: &[
    (0, "None", &[]), (1, "NotNaN", &[]), (2, "NotInf", &[]), (4, "NSZ", &[]), (8, "AllowRecip", &[]),
    (16, "Fast", &[]), (65536, "AllowContract", &[]), (131072, "AllowReassoc", &[]), (262144, "AllowTransform", &[]),
] };

#[rustfmt::skip]
static LINKAGE_TYPE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Export", &[]), (1, "Import", &[]), (2, "LinkOnceODR", &[]), (3, "WeakAMD", &[]),
] };

#[rustfmt::skip]
static FP_DENORM_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "Preserve", &[]), (1, "FlushToZero", &[]),
] };

#[rustfmt::skip]
static FP_OPERATION_MODE: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "IEEE", &[]), (1, "ALT", &[]),
] };

#[rustfmt::skip]
static HOST_ACCESS_QUALIFIER: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "NoneINTEL", &[]), (1, "ReadINTEL", &[]), (2, "WriteINTEL", &[]), (3, "ReadWriteINTEL", &[]),
] };

#[rustfmt::skip]
static INITIALIZATION_MODE_QUALIFIER: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "InitOnDeviceReprogramALTERA", &[]), (1, "InitOnDeviceResetALTERA", &[]),
] };

#[rustfmt::skip]
static LOAD_CACHE_CONTROL: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "UncachedINTEL", &[]), (1, "CachedINTEL", &[]), (2, "StreamingINTEL", &[]),
    (3, "InvalidateAfterReadINTEL", &[]), (4, "ConstCachedINTEL", &[]),
] };

#[rustfmt::skip]
static STORE_CACHE_CONTROL: Enumeration = Enumeration { is_mask: false, members: &[
    (0, "UncachedINTEL", &[]), (1, "WriteThroughINTEL", &[]), (2, "WriteBackINTEL", &[]), (3, "StreamingINTEL", &[]),
] };
