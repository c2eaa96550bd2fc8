//! Waiting for the device, and for the callbacks that wgpu makes as it finishes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{OnceLock, RwLock, mpsc};

use futures_channel::oneshot;
use wgpu::SubmissionIndex;

use super::Gpu;
use super::device::device_error;
use crate::Result;

type Request = (Gpu, Option<SubmissionIndex>, oneshot::Sender<Result<()>>);

#[derive(Default)]
struct Poller {
    /// Native wgpu only calls back while someone polls, so a thread does. It ends with its device.
    requests: OnceLock<mpsc::Sender<Request>>,
    /// Held for reading by each thread that may be making callbacks, which can be another thread's.
    calling_back: RwLock<()>,
}

impl Gpu {
    /// Makes a call of wgpu's in which it may call back.
    pub(super) fn calling_back<R>(&self, call: impl FnOnce() -> R) -> R {
        let poller = self.shared::<Poller>();
        let _reading = poller.calling_back.read();
        call()
    }

    /// Waits for one submit, or else for all, and for their callbacks.
    pub(super) fn wait_for(&self, submission_index: Option<SubmissionIndex>) -> Result<()> {
        // wgpu panics when the driver reports a lost device during a wait.
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        let status =
            self.calling_back(|| catch_unwind(AssertUnwindSafe(|| self.device().poll(wait))));
        drop(self.shared::<Poller>().calling_back.write());
        let status = status.map_err(|_| device_error("it was lost"))?;
        self.check().and(status.map(drop).map_err(device_error))
    }

    /// As [`Gpu::wait_for`], on another thread. A browser polls by itself.
    pub(super) async fn poll_until(&self, index: Option<SubmissionIndex>) -> Result<()> {
        self.flush();
        if cfg!(target_family = "wasm") {
            return Ok(());
        }
        let (answer, status) = oneshot::channel();
        _ = self.shared::<Poller>().requests.get_or_init(spawn_poller).send((
            self.clone(),
            index,
            answer,
        ));
        status.await.map_err(device_error)?
    }
}

fn spawn_poller() -> mpsc::Sender<Request> {
    let (sender, requests) = mpsc::channel::<Request>();
    std::thread::spawn(move || {
        for (gpu, index, answer) in requests {
            let status = gpu.wait_for(index);
            drop(gpu);
            _ = answer.send(status);
        }
    });
    sender
}
