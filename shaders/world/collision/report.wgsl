// Reads the contacts of one search, looks for each among those of another, and posts events.
// One invocation is one contact.

var<uniform> count: u32;
var<uniform> report: ContactReport;
var<storage, read> contacts: array<known_Packed>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn report_contacts(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count {
        return;
    }
    outbox_open(report.outbox, index);
    var contact = known_unpack(contacts[index]);
    let is_in_both = known_look_up(report.directory, known_handle_of(contacts[index])) != NOBODY;
    contact.event.phase = select(report.phase_if_alone, report.phase_if_in_both, is_in_both);
    if contact.event.phase != 0u {
        let record = event_pack(contact.event, vec2(contact.source.id, contact.source.key));
        event_post(report.outbox, index, outbox_take_turn(report.outbox, index), record);
    }
}
