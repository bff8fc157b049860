//! Small modules to write. The assembler takes most enumerants as numbers, so those that tests need are named here.

// Each test file uses a part.
#![allow(dead_code)]

pub mod tools;

use spirv::{Capability, Decoration, GlslStd450Op, StorageClass};
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

/// A [`kernel`] with additions. It also has `%int`, `%float`, `%uvec2` and the set `%glsl`.
#[derive(Clone)]
pub struct Shader {
    assembly: String,
    minor_version: u8,
}

impl Shader {
    /// `body` need not end in `OpReturn`.
    pub fn new(globals: &str, body: &str) -> Self {
        let types = "%int = OpTypeInt 32 1; %float = OpTypeFloat 32; %uvec2 = OpTypeVector %uint 2";
        let assembly = kernel(&format!("{types}; {globals}"), &format!("{body}; OpReturn"));
        Self { assembly, minor_version: 3 }.before("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"")
    }

    pub fn replace(mut self, old: &str, new: &str) -> Self {
        assert!(self.assembly.contains(old), "no `{old}`");
        self.assembly = self.assembly.replacen(old, new, 1);
        self
    }

    fn before(self, anchor: &str, text: &str) -> Self {
        self.replace(anchor, &format!("{text}; {anchor}"))
    }

    pub fn version(self, minor_version: u8) -> Self {
        Self { minor_version, ..self }
    }

    pub fn capability(self, capability: Capability) -> Self {
        self.before("OpCapability Shader", &format!("OpCapability {}", capability as u32))
    }

    pub fn extension(self, name: &str) -> Self {
        self.before("%glsl =", &format!("OpExtension \"{name}\""))
    }

    pub fn debug_info(self, text: &str) -> Self {
        self.before("OpDecorate %index", text)
    }

    pub fn annotations(self, text: &str) -> Self {
        self.before("%void =", text)
    }

    pub fn decorate(self, target: &str, decoration: Decoration) -> Self {
        self.annotations(&format!("OpDecorate {target} {}", decoration as u32))
    }

    /// Allows physical pointers, and adds `%ulong`, and `%physical` as a pointer to a `%uint`.
    pub fn physical(self) -> Self {
        self.capability(Capability::PhysicalStorageBufferAddresses)
            .extension("SPV_KHR_physical_storage_buffer")
            .replace("Logical", &(spirv::AddressingModel::PhysicalStorageBuffer64 as u32).to_string())
            .before("%int =", &format!("%ulong = OpTypeInt 64 0; %physical = OpTypePointer {PHYSICAL} %uint"))
    }

    /// Adds the function `%callee`, whose `%parameter` has the type `ty`.
    pub fn callee(mut self, ty: &str) -> Self {
        self.assembly += &format!(
            "; %callee = OpFunction %void None %takes; %parameter = OpFunctionParameter {ty}
            %start = OpLabel; OpReturn; OpFunctionEnd"
        );
        self.before("%main = OpFunction", &format!("%takes = OpTypeFunction %void {ty}"))
    }

    pub fn spirv(&self) -> Vec<u8> {
        let mut bytes = assemble(&self.assembly);
        bytes[5] = self.minor_version;
        bytes
    }

    pub fn write(&self) -> wavelane_mlir::Result<String> {
        wavelane_mlir::write(&Module::parse(&self.spirv()).unwrap(), &[])
    }
}

pub const PHYSICAL: u32 = StorageClass::PhysicalStorageBuffer as u32;

/// The operands of `OpExtInst` that name `op`.
pub fn glsl(op: GlslStd450Op) -> String {
    format!("%glsl {}", op as u32)
}

/// The buffer becomes an array of `%outer { uint, %inner { uint, uvec2 } }`, and `%element` is the invocation's own.
pub fn nested_structs(globals: &str, body: &str) -> Shader {
    let types = "%pair = OpTypeVector %uint 2; %inner = OpTypeStruct %uint %pair; %outer = OpTypeStruct %uint %inner
        %to_outer = OpTypePointer StorageBuffer %outer; %to_inner = OpTypePointer StorageBuffer %inner
        %words = OpTypeRuntimeArray %outer";
    Shader::new(globals, body)
        .replace("; %uvec2 = OpTypeVector %uint 2", "")
        .replace("%words = OpTypeRuntimeArray %uint", types)
        .replace("ArrayStride 4", "ArrayStride 32")
        .replace("%out = OpAccessChain %to_word", "%element = OpAccessChain %to_outer")
        .annotations(
            "OpMemberDecorate %inner 0 Offset 0; OpMemberDecorate %inner 1 Offset 8
            OpMemberDecorate %outer 0 Offset 0; OpMemberDecorate %outer 1 Offset 8",
        )
}

/// Runs `inside` in a selection in a loop, breaks, and runs `after`.
pub fn breaks_after(inside: &str, after: &str) -> String {
    format!(
        "OpBranch %head; %head = OpLabel; OpLoopMerge %exit %latch None; OpBranch %test
        %test = OpLabel; OpSelectionMerge %stay None; OpBranchConditional %true %leave %stay
        %leave = OpLabel; {inside}; OpBranch %exit
        %stay = OpLabel; OpBranch %latch; %latch = OpLabel; OpBranch %head; %exit = OpLabel; {after}"
    )
}
