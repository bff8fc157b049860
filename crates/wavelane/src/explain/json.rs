//! A shader's verdicts as JSON. Values and blocks go by their SPIR-V ids, and "divergent" is within a subgroup.

use serde_json::{Value, json};
use wavelane_check::{Explanation, Scope, Subject, Verdict};
use wavelane_spirv::Module;

pub fn object(module: &Module, function: &Explanation) -> Value {
    let name = |verdict: &Verdict| match verdict.subject {
        Subject::Result(id) => Some(id.to_string()),
        _ => None,
    };
    let block = |verdict: &Verdict| (verdict.subject == Subject::Branch).then(|| verdict.block.to_string());
    let divergent = || function.verdicts.iter().filter(|verdict| !verdict.value.is_within(Scope::Subgroup));
    let scopes = |key: &dyn Fn(&Verdict) -> Option<String>| -> Value {
        function.verdicts.iter().filter_map(|it| Some((key(it)?, it.value.widest().map(Scope::name)))).collect()
    };
    let temporal = function.temporal.iter().map(|&(value, user)| {
        json!({"value": module.inst_at(value).result_id().map(|id| id.to_string()), "use": module.disassemble(module.inst_at(user))})
    });
    json!({
        "function": function.name,
        "divergent_values": divergent().filter_map(name).collect::<Vec<_>>(),
        "divergent_terminators": divergent().filter_map(block).collect::<Vec<_>>(),
        "temporal": temporal.collect::<Vec<_>>(),
        "value_scopes": scopes(&name),
        "terminator_scopes": scopes(&block),
        "analysis_us": function.analysis_time.as_nanos() as f64 / 1e3,
    })
}
