//! The suite that every adapter passes.

channels_testkit::adapter_suite!(async {
    tokio::time::pause();
    channels_adapter_web::fake::platform().await
});
