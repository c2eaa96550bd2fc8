// Each entity sends the host one event.

fn update(me: ptr<function, Mote>) {
    news_emit(me.position.x);
}
