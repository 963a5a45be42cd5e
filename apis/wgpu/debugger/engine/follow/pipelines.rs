//! Notes what a pipeline is made of.

use apic_tools::Call;
use apic_tools::anyhow::Result;
use wgpu::naga::ShaderStage;

use super::catalog::{Catalog, name};
use super::shaders::*;
use crate::glue::Context;
use crate::read;

impl Catalog {
    pub(super) fn pipeline(
        &self,
        call: &Call<'_>,
        method: &str,
        cx: Context<'_>,
    ) -> Result<Pipeline> {
        let (input, mut stages, mut raster) = (&mut call.decoder(), Vec::new(), Raster::default());
        macro_rules! stage {
            ($kind:ident, $state:expr) => {
                stages.push(Stage {
                    kind: ShaderStage::$kind,
                    shader: self.shaders.of($state.module)?,
                    entry: $state.entry_point.map(str::to_owned),
                    constants: ($state.compilation_options.constants.iter())
                        .map(|(name, value)| (name.to_string(), *value))
                        .collect(),
                    zeroes_workgroup_memory: $state
                        .compilation_options
                        .zero_initialize_workgroup_memory,
                })
            };
        }
        macro_rules! rest {
            ($desc:ident) => {{
                if let Some(fragment) = &$desc.fragment {
                    stage!(Fragment, fragment);
                    raster.targets = fragment.targets.to_vec();
                }
                (raster.primitive, raster.multisample) = ($desc.primitive, $desc.multisample);
                raster.depth_stencil = $desc.depth_stencil;
                ($desc.label, $desc.layout)
            }};
        }
        let (label, layout) = match method {
            "create_compute_pipeline" => {
                let desc = read::compute_pipeline_descriptor(input, cx)?;
                stage!(Compute, desc);
                (desc.label, desc.layout)
            }
            "create_render_pipeline" => {
                let desc = read::render_pipeline_descriptor(input, cx)?;
                stage!(Vertex, desc.vertex);
                let layout = |it: &wgpu::VertexBufferLayout<'_>| VertexLayout {
                    stride: it.array_stride,
                    step: it.step_mode,
                    attributes: it.attributes.to_vec(),
                };
                raster.buffers =
                    desc.vertex.buffers.iter().map(|it| it.as_ref().map(layout)).collect();
                raster.multiview = desc.multiview_mask;
                rest!(desc)
            }
            _ => {
                let desc = read::mesh_pipeline_descriptor(input, cx)?;
                if let Some(task) = &desc.task {
                    stage!(Task, task);
                }
                stage!(Mesh, desc.mesh);
                raster.multiview = desc.multiview;
                rest!(desc)
            }
        };
        let id = input.handle()?;
        let (ty, real) = match cx.objects.compute_pipeline.get(id) {
            Ok(real) => ("ComputePipeline", RealPipeline::Compute(real.clone())),
            Err(_) => (
                "RenderPipeline",
                RealPipeline::Render(cx.objects.render_pipeline.get(id)?.clone()),
            ),
        };
        let (gpu, layout) = (self.gpu(call.receiver)?, layout.map(|it| self.layouts.of(it)));
        Ok(Pipeline {
            name: name(id, ty, label),
            gpu,
            real,
            layout: layout.transpose()?,
            stages,
            raster,
        })
    }
}
