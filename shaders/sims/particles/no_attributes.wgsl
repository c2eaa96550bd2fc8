// For particles that have no attributes.

fn load_attributes(slot: u32) {}
fn store_attributes(slot: u32) {}
