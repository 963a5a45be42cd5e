//! Writes the `@glue` types, whose contents wgpu does not show as plain fields.

use apic_record::Encoder;

use super::Wrapped;
use crate::objects;

/// Lets a pattern name a variant that wgpu has only with one of its cargo features.
///
/// A crate cannot ask which features a dependency has, and to turn them on slows every build. So
/// the generated code declares an enum with variants of the same names, and imports wgpu's over
/// them. The pattern then has one of the two types, and matches nothing if it has the look-alike's.
pub trait SeenAs<T> {
    fn seen_as(&self) -> Option<&T> {
        None
    }
}

impl<T> SeenAs<T> for T {
    fn seen_as(&self) -> Option<&T> {
        Some(self)
    }
}

pub fn features(out: &mut Encoder, features: &wgpu::Features) {
    let names: Vec<_> = features.iter_names().map(|(name, _)| name).collect();
    if !wgpu::Features::all().contains(*features) {
        super::met_unknown("feature");
    }
    out.list(names, Encoder::string);
}

pub fn experimental_features(out: &mut Encoder, token: &wgpu::ExperimentalFeatures) {
    out.bool(token.is_enabled());
}

pub fn load_op_dont_care(_: &mut Encoder, _: &wgpu::LoadOpDontCare) {}

#[cfg(feature = "naga-ir")]
pub fn naga_module(out: &mut Encoder, module: &naga::Module) {
    out.string(&serde_json::to_string(module).unwrap_or_else(|_| {
        super::met_unknown("naga module");
        String::new()
    }));
}

pub fn tlas_build(out: &mut Encoder, tlas: &wgpu::Tlas) {
    out.handle(tlas.id());
    out.list(modified_instances(tlas), |out, instance| {
        out.option(instance, |out, instance| {
            out.handle(instance.blas_as_custom().map_or(0, objects::Blas::id));
            instance.transform.iter().for_each(|&value| out.f32(value));
            out.u32(instance.custom_data);
            out.u8(instance.mask);
            #[cfg(wgpu = "30")]
            let (intersection_index, flags) = (0, 0);
            #[cfg(not(wgpu = "30"))]
            let (intersection_index, flags) = (instance.intersection_index, instance.flags.bits());
            out.u32(intersection_index);
            out.u64(flags as u64);
        });
    });
}

/// The instances up to the last one that the program has touched.
pub fn modified_instances(tlas: &wgpu::Tlas) -> &[Option<wgpu::TlasInstance>] {
    tlas.get().get(..tlas.lowest_unmodified() as usize).unwrap_or(tlas.get())
}
