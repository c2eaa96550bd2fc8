// Reads a pool, and writes what a user's `collider` makes of each entity. One invocation is one.

var<uniform> entity_count: u32;
var<storage, read> storage_records: array<storage_Packed>;
var<storage, read_write> entity_colliders: array<Collider>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn describe_colliders(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= entity_count {
        return;
    }
    let record = storage_records[index];
    var described: Collider = collider(storage_unpack(record)); // fn collider(me: Entity) -> Collider
    described.owner = vec2(storage_handle_of(record).id, storage_handle_of(record).key);
    described.radius = select(described.radius, -1.0, storage_has_flag(record, ENTITY_DISABLED));
    entity_colliders[index] = described;
}
