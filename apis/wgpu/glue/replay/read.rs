//! Reads the `@glue` types, which wgpu does not let anyone build from plain fields.

use apic_record::Decoder;
use apic_tools::anyhow::{Context as _, Ok, Result};

use super::{Context, array};

/// Leaves out the features that this version of wgpu does not have.
pub fn features(input: &mut Decoder<'_>, _: Context<'_>) -> Result<wgpu::Features> {
    let known = input.list(Decoder::string)?.into_iter().filter_map(wgpu::Features::from_name);
    Ok(known.fold(wgpu::Features::empty(), wgpu::Features::union))
}

pub fn experimental_features(
    input: &mut Decoder<'_>,
    _: Context<'_>,
) -> Result<wgpu::ExperimentalFeatures> {
    if !input.bool()? {
        return Ok(wgpu::ExperimentalFeatures::disabled());
    }
    // SAFETY: the token does nothing unless an experimental feature is required too, and
    // `grant` allows those on a real GPU only with `--trust`.
    Ok(unsafe { wgpu::ExperimentalFeatures::enabled() })
}

pub fn load_op_dont_care(_: &mut Decoder<'_>, _: Context<'_>) -> Result<wgpu::LoadOpDontCare> {
    // SAFETY: the variant that holds this is `@trusted`, so without `--trust` it is never used.
    Ok(unsafe { wgpu::LoadOpDontCare::enabled() })
}

#[cfg(feature = "naga-ir")]
pub fn naga_module(
    input: &mut Decoder<'_>,
    _: Context<'_>,
) -> Result<std::borrow::Cow<'static, naga::Module>> {
    let module = serde_json::from_str(input.string()?);
    let problem = "this version of naga cannot read the module; replay on the one that recorded it";
    Ok(std::borrow::Cow::Owned(module.context(problem)?))
}

pub fn tlas_build(input: &mut Decoder<'_>, cx: Context<'_>) -> Result<wgpu::Tlas> {
    let mut tlas = cx.objects.tlas.get(input.handle()?)?.clone();
    for position in 0..input.count()? {
        let slot = tlas.get_mut_single(position).context("the TLAS has too many instances")?;
        *slot = input.option(|input| tlas_instance(input, cx))?;
    }
    Ok(tlas)
}

fn tlas_instance(input: &mut Decoder<'_>, cx: Context<'_>) -> Result<wgpu::TlasInstance> {
    let blas = cx.objects.blas.get(input.handle()?)?;
    let (transform, data, mask) = (array(input, Decoder::f32)?, input.u32()?, input.u8()?);
    let (index, flags) = (input.u32()?, input.u64()?);
    #[cfg(wgpu = "30")]
    return match (index, flags) {
        (0, 0) => Ok(wgpu::TlasInstance::new(blas, transform, data, mask)),
        _ => Err(super::absent("a TLAS instance's intersection index and flags")),
    };
    #[cfg(not(wgpu = "30"))]
    {
        let flags = wgpu::AccelerationStructureInstanceFlags::from_bits_truncate(flags as _);
        Ok(wgpu::TlasInstance::new(blas, transform, data, mask, index, flags))
    }
}
