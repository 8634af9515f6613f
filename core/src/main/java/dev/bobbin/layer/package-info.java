/**
 * Converts files into layers: content-addressed archives that do not depend on the source's path or
 * modification times.
 *
 * <p>A {@link dev.bobbin.source.FileTree} lists files. {@link dev.bobbin.layer.LayerBuilder} reads
 * each once, groups them into layers and adds a view manifest, from which a node merges the layers
 * into one view.
 */
package dev.bobbin.layer;
