//! A library to preload. Mesa's software driver reports a lost surface when it cannot learn the
//! window's size, so this hides the size once for each file called `lose` that it finds.

use std::ffi::{c_char, c_uint, c_void};

type Reply = unsafe extern "C" fn(*mut c_void, c_uint, *mut c_void) -> *mut c_void;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Reply;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xcb_get_geometry_reply(
    connection: *mut c_void,
    cookie: c_uint,
    error: *mut c_void,
) -> *mut c_void {
    let reply = unsafe {
        dlsym(dlopen(c"libxcb.so.1".as_ptr(), 1), c"xcb_get_geometry_reply".as_ptr())(
            connection, cookie, error,
        )
    };
    if std::fs::remove_file("lose").is_ok() { std::ptr::null_mut() } else { reply }
}
