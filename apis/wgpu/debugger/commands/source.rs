//! For `replay --shader`: a module's creation, with other source.

use apic_tools::anyhow::{Result, bail};
use apic_tools::{Blob, Call, Value};

/// The positions of these in the description's `ShaderSource`.
const WGSL: u32 = 0;
const GLSL: u32 = 2;

/// The source is WGSL, unless it has GLSL's first line and the module was GLSL too.
pub fn with_source<'a>(call: &Call<'a>, source: &'a str) -> Result<Vec<Value<'a>>> {
    let (mut values, text) = (call.values()?, Value::Blob(Blob::Inline(source.as_bytes())));
    if call.definition().name == "Device.create_shader_module"
        && let Some(Value::Group(desc)) = values.first_mut()
        && let Some(Value::Variant(language, recorded)) = desc.last_mut()
    {
        match &mut **recorded {
            Value::Group(fields) if *language == GLSL && source.contains("#version") => {
                fields.first_mut().into_iter().for_each(|shader| *shader = text.clone());
            }
            recorded => (*language, *recorded) = (WGSL, text),
        }
        return Ok(values);
    }
    bail!("{call} makes a shader that goes straight to the driver, which cannot be replaced")
}
