package dev.bobbin.cds;

import dev.bobbin.layer.Layer;
import dev.bobbin.layer.LayerBuilder;
import dev.bobbin.source.FileTree;
import dev.bobbin.spark.SparkInstallation;
import java.io.IOException;
import java.nio.file.Path;

/** Spark's jars as a layer. */
public final class SparkJarsLayer {
  private SparkJarsLayer() {}

  /** Uses an uncompressed tar, because jars are already compressed. */
  public static Layer buildLayer(LayerBuilder layerBuilder, SparkInstallation spark)
      throws IOException {
    FileTree tree = new FileTree();
    for (Path jar : spark.listJars()) {
      tree.add(jar.getFileName().toString(), jar, FileTree.Filter.ALL);
    }
    return layerBuilder.buildPlainLayer(
        spark.home().resolve("jars").toString(),
        tree,
        "spark-" + Layer.toLabel(spark.version()),
        Layer.TAR);
  }
}
