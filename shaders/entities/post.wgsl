// Posts a record of the kind `THIS` to an outbox.

fn THIS_post(region: OutboxRegion, sender: u32, turn: u32, posted: THIS_Packed) {
    let first = outbox_post(region, sender, turn, THIS_VECTORS);
    if first != 0u {
        var record = posted;
        for (var vector = 0u; vector < THIS_VECTORS; vector++) {
            outbox_write(first + 4u * vector, record[vector]);
        }
    }
}
