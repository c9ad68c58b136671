//! A text asset, so that the level has something to preload.

use std::io;

use bevy_app::App;
use bevy_asset::{Asset, AssetApp, AssetLoader, AsyncReadExt, LoadContext, io::Reader};
use bevy_reflect::TypePath;

#[derive(Asset, TypePath)]
pub struct Orders(pub String);

#[derive(TypePath)]
struct OrdersLoader;

pub fn plugin(app: &mut App) {
    app.init_asset::<Orders>()
        .register_asset_loader(OrdersLoader);
}

impl AssetLoader for OrdersLoader {
    type Asset = Orders;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<Orders> {
        let mut text = String::new();
        reader.read_to_string(&mut text).await?;
        Ok(Orders(text.trim().to_owned()))
    }

    fn extensions(&self) -> &[&str] {
        &["txt"]
    }
}
