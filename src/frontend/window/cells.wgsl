// Renders a terminal mesh located at the origin. One atlas texel maps to one screen pixel.

#import bevy_sprite::mesh2d_functions::mesh2d_position_world_to_clip

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var atlas: texture_2d<f32>;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(linear) texel: vec2<f32>,
    @location(1) @interpolate(flat) background: vec3<f32>,
    @location(2) @interpolate(flat) foreground: vec3<f32>,
}

@vertex
fn vertex(
    @location(0) position: vec3<f32>,
    @location(1) uv: vec2<f32>,
    @location(2) background: vec4<f32>,
    @location(3) foreground: vec4<f32>,
) -> VertexOutput {
    let texel = uv * vec2<f32>(textureDimensions(atlas));
    let clip_position = mesh2d_position_world_to_clip(vec4(position, 1.0));
    return VertexOutput(clip_position, texel, background.rgb, foreground.rgb);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let is_foreground = textureLoad(atlas, vec2<i32>(in.texel), 0).r > 0.5;
    return vec4(select(in.background, in.foreground, is_foreground), 1.0);
}
