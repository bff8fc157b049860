"""A wgpu program whose kernel lacks a barrier. Run it with `wavelane vulkan -- python ...`."""

import array

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADER = """\
@group(0) @binding(0) var<storage, read_write> data: array<u32, 128>;
var<workgroup> sums: array<u32, 128>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) lane: u32) {
    sums[lane] = data[lane];
    workgroupBarrier();
    for (var half = 64u; half > 0; half /= 2) {
        if lane < half { sums[lane] += sums[lane + half]; }
    }
    if lane == 0 { data[0] = sums[0]; }
}
"""

# The debug flag has wgpu pass on labels and source lines.
set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
data = device.create_buffer_with_data(data=array.array("I", range(128)), usage="STORAGE|COPY_SRC")
module = device.create_shader_module(label="sum.wgsl", code=SHADER)
pipeline = device.create_compute_pipeline(label="sum", layout="auto", compute={"module": module})
entries = [{"binding": 0, "resource": data}]

encoder = device.create_command_encoder()
compute = encoder.begin_compute_pass()
compute.set_pipeline(pipeline)
compute.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
compute.dispatch_workgroups(1)
compute.end()
device.queue.submit([encoder.finish()])
print("the sum is", device.queue.read_buffer(data).cast("I")[0], "and should be", sum(range(128)))
