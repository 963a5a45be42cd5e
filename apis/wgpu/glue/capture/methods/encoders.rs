//! Encoders: building acceleration structures, and finishing a bundle.

use wgpu::custom::*;

use super::super::*;
use crate::calls;

impl CommandEncoderInterface for CommandEncoder {
    command_encoder_methods!();

    fn build_acceleration_structures<'a>(
        &self,
        blas: &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
        tlas: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        let (blas, tlas): (Vec<_>, Vec<_>) = (blas.collect(), tlas.collect());
        calls::command_encoder_build_acceleration_structures(*self.tag, &blas, &tlas);
        let blas: Vec<_> = blas.into_iter().map(real::blas_build_entry).collect();
        let tlas: Vec<_> = tlas.into_iter().map(with_real_instances).collect();
        self.real.lock().build_acceleration_structures(&blas, &tlas);
    }
}

/// The real TLAS, holding the instances that the program put in its own.
fn with_real_instances(tlas: &wgpu::Tlas) -> wgpu::Tlas {
    let mut real = tlas.real().clone();
    for (position, instance) in glue::write::modified_instances(tlas).iter().enumerate() {
        real[position] = instance.clone().map(|mut instance| {
            if let Some(blas) = instance.blas_as_custom::<Blas>().map(|blas| blas.real.clone()) {
                instance.set_blas(&blas);
            }
            instance
        });
    }
    real
}

impl RenderBundleEncoderInterface for RenderBundleEncoder {
    render_bundle_encoder_methods!();

    fn finish(self, desc: &wgpu::RenderBundleDescriptor<'_>) -> DispatchRenderBundle {
        let tag = calls::render_bundle_encoder_finish(*self.tag, desc);
        RenderBundle::wrap(tag, self.real.finish(desc))
    }

    fn finish_boxed(
        self: Box<Self>,
        desc: &wgpu::RenderBundleDescriptor<'_>,
    ) -> DispatchRenderBundle {
        (*self).finish(desc)
    }
}
