/** Finds the site's Spark installation, Java and Hadoop configuration. */
package dev.bobbin.spark;
