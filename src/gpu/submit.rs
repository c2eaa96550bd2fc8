//! Submitting work of teem's own, and waiting for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use futures_channel::oneshot;

use super::device::device_error;
use super::{Attempt, Gpu, Kernel, Recorder, lock};
use crate::Result;

/// Held by each callback of some work that somebody is waiting for.
pub(super) type Awaited = Option<Arc<oneshot::Sender<()>>>;

/// What the recorders share that work on an encoder which teem will submit.
pub(super) struct Submission {
    pub awaited: Awaited,
    /// Each goes in a submit of its own, before the encoder that is being recorded.
    pub earlier: Vec<wgpu::CommandEncoder>,
    /// In the encoder that is being recorded.
    pub passes: u32,
    pub attempt: Option<Attempt>,
    /// The kernels to check when it has finished.
    pub watched: Vec<Kernel>,
}

/// Work that has been submitted.
pub(crate) struct Submitted {
    gpu: Gpu,
    index: wgpu::SubmissionIndex,
    /// Another thread's poll may be the one that calls back, so this is cancelled only once every
    /// callback of the work has run.
    called_back: oneshot::Receiver<()>,
    watched: Vec<Kernel>,
}

impl Submitted {
    /// Resolves when the device has finished it, and what was read back has arrived.
    pub async fn finished(self) -> Result<()> {
        self.gpu.poll_until(Some(self.index.clone())).await?;
        self.conclude().await
    }

    async fn conclude(self) -> Result<()> {
        _ = self.called_back.await;
        self.watched.iter().try_for_each(Kernel::check)
    }
}

type PollRequest = (Gpu, Option<wgpu::SubmissionIndex>, oneshot::Sender<Result<()>>);

/// Native wgpu only calls back while someone polls, so a thread does. It ends with its device.
#[derive(Default)]
pub(super) struct Poller(OnceLock<mpsc::Sender<PollRequest>>);

impl Poller {
    fn request(&self, request: PollRequest) {
        let requests = self.0.get_or_init(|| {
            let (sender, requests) = mpsc::channel::<PollRequest>();
            std::thread::spawn(move || {
                for (gpu, index, answer) in requests {
                    let status = gpu.wait_for(index);
                    drop(gpu);
                    _ = answer.send(status);
                }
            });
            sender
        });
        _ = requests.send(request);
    }
}

impl Gpu {
    /// Records into a new encoder and submits it. Resolves when the device has finished, and what
    /// was read back has arrived. Long searches, and long runs of passes, go in several submits.
    pub async fn run<R>(&self, record: impl FnOnce(&mut Recorder) -> Result<R>) -> Result<R> {
        let (result, submitted) = self.submit(record)?;
        submitted.finished().await.map(|()| result)
    }

    /// The blocking twin of [`Gpu::run`].
    pub fn run_blocking<R>(&self, record: impl FnOnce(&mut Recorder) -> Result<R>) -> Result<R> {
        let (result, submitted) = self.submit(record)?;
        self.wait_for(Some(submitted.index.clone()))?;
        pollster::block_on(submitted.conclude()).map(|()| result)
    }

    /// If `record` fails, nothing is submitted.
    pub(crate) fn submit<R>(
        &self,
        record: impl FnOnce(&mut Recorder) -> Result<R>,
    ) -> Result<(R, Submitted)> {
        let (sender, called_back) = oneshot::channel();
        let submission = Arc::new(Mutex::new(Submission {
            awaited: Some(Arc::new(sender)),
            earlier: Vec::new(),
            passes: 0,
            attempt: None,
            watched: Vec::new(),
        }));
        let mut encoder = self.device().create_command_encoder(&Default::default());
        let address = std::ptr::from_ref(&encoder).addr();
        lock(&self.0.submissions).insert(address, submission.clone());
        let mut recorder = Recorder::new(self, &mut encoder);
        let result = record(&mut recorder);
        lock(&self.0.submissions).remove(&address);
        let result = result?;
        recorder.when_done(|| ());
        drop(recorder);

        // Metal counts command buffers from when an encoder is finished until it is submitted.
        let submit = |encoder: wgpu::CommandEncoder| {
            let commands = encoder.finish();
            self.check().map(|()| self.count_submit()).map(|()| self.queue().submit([commands]))
        };
        let earlier = std::mem::take(&mut lock(&submission).earlier);
        earlier.into_iter().try_for_each(|encoder| submit(encoder).map(drop))?;
        let watched = std::mem::take(&mut lock(&submission).watched);
        Ok((result, Submitted { gpu: self.clone(), index: submit(encoder)?, called_back, watched }))
    }

    /// Waits for one submit, or else for all.
    fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        // wgpu panics when the driver reports a lost device during a wait.
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        let status = catch_unwind(AssertUnwindSafe(|| self.device().poll(wait)))
            .map_err(|_| device_error("it was lost"))?;
        self.check()?;
        status.map(drop).map_err(device_error)
    }

    /// As [`Gpu::wait_for`], on another thread. A browser polls by itself.
    pub(super) async fn poll_until(&self, index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        if cfg!(target_family = "wasm") {
            return Ok(());
        }
        let (answer, status) = oneshot::channel();
        self.0.poller.request((self.clone(), index, answer));
        status.await.map_err(device_error)?
    }
}
