/**
 * The driver wrapper, which Spark runs in the driver's JVM instead of the job's main class. It may
 * use only Java 8 and the libraries that every supported Spark has on its class path.
 */
package dev.bobbin.node;
