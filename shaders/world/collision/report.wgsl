// Reads the contacts of one search, looks for each among those of another, and posts events.
// One invocation is one contact.

var<uniform> count: u32;
var<uniform> known_count: u32;
var<uniform> report: ContactReport;
var<storage, read> contacts: array<known_Packed>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn report_contacts(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count {
        return;
    }
    var contact = known_unpack(contacts[index]);
    let is_in_both = known_look_up(0u, known_count, known_handle_of(contacts[index])) != NOBODY;
    contact.event.phase = select(report.phase_if_alone, report.phase_if_in_both, is_in_both);
    if contact.event.phase != 0u {
        event_post(report.run, index, contact.source, contact.event);
    }
}
