"""Binds a texture of 32-bit floats for filtering, as fastplotlib does."""

import wgpu

adapter = wgpu.gpu.request_adapter_sync()
device = adapter.request_device_sync(required_features=["float32-filterable"])
texture = device.create_texture(size=(1, 1, 1), format="rgba32float", usage="TEXTURE_BINDING")
entry = {"binding": 0, "visibility": "FRAGMENT", "texture": {"sample_type": "float"}}
layout = device.create_bind_group_layout(entries=[entry])
device.create_bind_group(layout=layout, entries=[{"binding": 0, "resource": texture.create_view()}])
device.queue.read_buffer(device.create_buffer_with_data(data=b"done", usage="COPY_SRC"))
