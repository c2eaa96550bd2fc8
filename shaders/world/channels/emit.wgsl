// Events for the queue `THIS`, each tagged with its sender's handle.

fn THIS_emit(event: THIS_Entity) { THIS_post(kernel_context.event_run, my_index, my_handle(), event); }
