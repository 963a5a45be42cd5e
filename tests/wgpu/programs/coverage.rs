//! What the compiler cannot check of the description: that it has every flag.

use super::*;

/// Each set of flags by its name in the description, with the names of the flags that make it up.
pub fn flag_names() -> Vec<(&'static str, Vec<&'static str>)> {
    macro_rules! names {
        ($($flags:ident),*) => {
            vec![$({
                let bits = wgpu::$flags::all().iter_names();
                (stringify!($flags), bits.map(|(name, _)| name).collect())
            }),*]
        };
    }
    let newer = by_major!(Vec::new(), names!(AccelerationStructureInstanceFlags));
    let common = names!(
        AccelerationStructureFlags,
        AccelerationStructureGeometryFlags,
        Backends,
        BufferUsages,
        BufferUses,
        ColorWrites,
        InstanceFlags,
        PipelineStatisticsTypes,
        ShaderStages,
        TextureUsages,
        TextureUses
    );
    [common, newer].concat()
}
