// Reads whole records.

var<storage, read> source: array<grid_Record>;

fn source_record(item: u32) -> grid_Record {
    return source[item];
}
