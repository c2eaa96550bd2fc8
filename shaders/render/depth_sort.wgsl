// Copies the instances `unsorted` from back to front. One invocation is one instance.

var<uniform> count: u32;
var<storage, read_write> keys: array<u32>;
var<storage, read> order: array<u32>;
var<storage, read_write> sorted: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_depths(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        // These bits grow with the float, also below zero.
        let bits = bitcast<u32>(dot(unsorted_position(index, 0.0) - sight.eye, sight.back));
        keys[index] = select(bits | 0x80000000u, ~bits, bits >= 0x80000000u) >> (32u - KEY_BITS);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    for (var word = 0u; word < select(0u, unsorted_layout.stride, index < count); word++) {
        sorted[index * unsorted_layout.stride + word] = unsorted_word(order[index], word);
    }
}
