//! WGSL, through naga.

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};
use naga::{Barrier, ShaderStage, Statement};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::{Capability, Op};

use super::{Purpose, SourceError, SourceOptions, specs};

pub(super) fn translate(name: &str, text: &str, options: &SourceOptions) -> Result<Vec<u8>, SourceError> {
    let invalid = |report: String| SourceError::Invalid(report.trim_start_matches("error: ").trim_end().to_owned());
    let module = naga::front::wgsl::parse_str(&without_enable_subgroups(text))
        .map_err(|error| invalid(error.emit_to_string_with_path(text, name)))?;
    // Divergence is for `check` to judge, with its own messages.
    let flags = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    let info = Validator::new(flags, spv::supported_capabilities())
        .validate(&module)
        .map_err(|error| invalid(error.emit_to_string_with_path(text, name)))?;
    let (constants, entry) = (overrides(&module, options)?, entry(&module, options)?);
    let (module, info) = process_overrides(&module, &info, entry, &constants).map_err(|error| match error {
        PipelineConstantError::MissingValue(key) => {
            invalid(format!("the override `{key}` needs a value: --spec {key}=VALUE"))
        }
        PipelineConstantError::ValidationError(error) => invalid(error.emit_to_string_with_path(text, name)),
        PipelineConstantError::DstRangeTooSmall => {
            let given: Vec<_> = options.specs.iter().map(|(key, value)| format!("{key}={value}")).collect();
            invalid(format!("a value does not fit the type of its override: {}", given.join(", ")))
        }
        error => invalid(format!("cannot set the overrides: {error}")),
    })?;
    let mut module = module.into_owned();
    let discards = mark_discards(&mut module);
    let debug_info = spv::DebugInfo { source_code: text, file_name: name, language: spv::SourceLanguage::WGSL };
    let words = spv::write_vec(&module, &info, &writer_options(options.purpose, debug_info), None)
        .map_err(|error| invalid(format!("cannot translate it to SPIR-V: {error}")))?;
    let words = if discards { demote_at_marks(&Module::from_words(words)?) } else { words };
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// Browsers need `enable subgroups;`. naga refuses it, but has the built-in functions without it. Nothing else moves.
fn without_enable_subgroups(text: &str) -> String {
    let blank = |line: &str| {
        let forms = ["enable subgroups;", "subgroups,", ", subgroups", ",subgroups"];
        let form = forms.into_iter().find(|form| line.trim_start().starts_with("enable ") && line.contains(form));
        form.map_or_else(|| line.to_owned(), |form| line.replacen(form, &" ".repeat(form.len()), 1))
    };
    text.split_inclusive('\n').map(blank).collect()
}

fn writer_options(purpose: Purpose, debug_info: spv::DebugInfo<'_>) -> spv::Options<'_> {
    let (policy, zeroing) = match purpose {
        // Clamping the index needs no branch, so that a uniform load stays a plain scalar load.
        Purpose::Run => (BoundsCheckPolicy::Restrict, spv::ZeroInitializeWorkgroupMemoryMode::Polyfill),
        Purpose::Inspect => (BoundsCheckPolicy::Unchecked, spv::ZeroInitializeWorkgroupMemoryMode::None),
    };
    spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            binding_array: policy,
        },
        zero_initialize_workgroup_memory: zeroing,
        // The counter only keeps optimisers from assuming that a loop ends, which ours does not.
        force_loop_bounding: false,
        ray_query_initialization_tracking: purpose == Purpose::Run,
        trace_ray_argument_validation: purpose == Purpose::Run,
        emit_int_div_checks: purpose == Purpose::Run,
        debug_info: Some(debug_info),
        ..spv::Options::default()
    }
}

fn entry<'o>(module: &naga::Module, options: &'o SourceOptions) -> Result<Option<(ShaderStage, &'o str)>, SourceError> {
    let Some(name) = options.entry.as_deref() else { return Ok(None) };
    match module.entry_points.iter().find(|entry| entry.name == name) {
        Some(entry) => Ok(Some((entry.stage, name))),
        None => Err(specs::unknown("entry point", name, module.entry_points.iter().map(|entry| entry.name.clone()))),
    }
}

/// The values of the overrides, under the keys that naga wants: the `@id` if there is one, or else the name.
fn overrides(module: &naga::Module, options: &SourceOptions) -> Result<PipelineConstants, SourceError> {
    let all =
        || module.overrides.iter().filter_map(|(_, it)| Some((it.id.map(|id| id.to_string()), it.name.as_ref()?)));
    let mut constants = PipelineConstants::default();
    for (key, value) in &options.specs {
        match all().find(|(id, name)| id.as_ref() == Some(key) || *name == key) {
            Some((id, name)) => {
                let number = specs::integer(value).map(|integer| integer as f64).or(value.parse().ok());
                let number = number.ok_or_else(|| specs::bad_value(key, value, "a number, true or false"))?;
                constants.insert(id.unwrap_or_else(|| name.clone()), number);
            }
            None if options.allow_unknown_specs => {}
            None => return Err(specs::unknown("override", key, all().map(|(_, name)| name.clone()))),
        }
    }
    Ok(constants)
}

/// WGSL's `discard` demotes, but naga writes `OpKill` and drops what follows. So each one passes through naga as a
/// plain memory barrier, which WGSL itself cannot express. Returns whether there was any.
fn mark_discards(module: &mut naga::Module) -> bool {
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    let mut blocks: Vec<_> = functions.chain(entries).map(|function| &mut function.body).collect();
    let mut found = false;
    while let Some(block) = blocks.pop() {
        for statement in block.iter_mut() {
            match statement {
                Statement::Kill => (*statement, found) = (Statement::MemoryBarrier(Barrier::WORK_GROUP), true),
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                Statement::Switch { cases, .. } => blocks.extend(cases.iter_mut().map(|case| &mut case.body)),
                _ => {}
            }
        }
    }
    found
}

fn demote_at_marks(module: &Module) -> Vec<u32> {
    let mut words = module.words()[..5].to_vec();
    words.extend([2 << 16 | Op::Capability as u32, Capability::DemoteToHelperInvocation as u32]);
    for inst in module.insts() {
        if inst.is(Op::MemoryBarrier) {
            words.push(1 << 16 | Op::DemoteToHelperInvocation as u32);
        } else {
            words.extend(inst.words());
        }
    }
    words
}
