// Builds and queries Weka models for mlbench, timing only Weka's own calls.
//
// Requests come on standard input and replies go to standard output. Each is a count of words, the
// words, a count of arrays and the arrays of doubles, as DataOutputStream writes them. A reply has
// words only if the request failed. The process ends as soon as its input does.

import java.io.*;
import java.lang.management.*;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.DoubleStream;
import weka.classifiers.Classifier;
import weka.classifiers.functions.Logistic;
import weka.classifiers.functions.SMO;
import weka.classifiers.functions.SMOreg;
import weka.clusterers.Clusterer;
import weka.clusterers.SimpleKMeans;
import weka.core.*;
import weka.filters.Filter;

public class Driver {
    static final long STACK_BYTES = 1L << 30; // Weka's trees recurse once a level
    static final DataOutputStream replies =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    static final Map<String, Model> models = new HashMap<>();

    static class Model {
        Object weka;
        Instances header;
        int iterationsLogged;
    }

    /** Swallows Weka's log, counting its optimiser's iterations, which it reports nowhere else. */
    static class Log extends PrintStream {
        int iterations;

        Log() {
            super(OutputStream.nullOutputStream());
        }

        @Override
        public void println(String line) {
            if (line != null && line.startsWith("\nIteration #")) iterations++;
        }
    }

    public static void main(String[] arguments) {
        // Work runs on another thread, so that this one sees the input end even during a fit.
        ExecutorService worker =
            Executors.newSingleThreadExecutor(job -> new Thread(null, job, "weka", STACK_BYTES));
        DataInputStream requests = new DataInputStream(new BufferedInputStream(System.in));
        try {
            while (true) {
                String[] words = new String[requests.readInt()];
                for (int i = 0; i < words.length; i++) words[i] = requests.readUTF();
                Deque<double[]> arrays = new ArrayDeque<>();
                for (int left = requests.readInt(); left > 0; left--) arrays.add(read(requests));
                worker.execute(() -> reply(words, arrays));
            }
        } catch (Throwable ended) {
            new PrintStream(new FileOutputStream(FileDescriptor.err), true).println(ended);
            Runtime.getRuntime().halt(0);
        }
    }

    static double[] read(DataInputStream input) throws IOException {
        double[] values = new double[input.readInt()];
        byte[] bytes = new byte[8 * values.length];
        input.readFully(bytes);
        ByteBuffer.wrap(bytes).asDoubleBuffer().get(values);
        return values;
    }

    static void reply(String[] words, Deque<double[]> arrays) {
        List<double[]> results = List.of();
        String failure = null;
        try {
            results = answer(words, arrays);
        } catch (Throwable error) {
            failure = error.toString();
        }
        try {
            replies.writeInt(failure == null ? 0 : 1);
            if (failure != null) replies.writeUTF(String.format("%.2000s", failure));
            replies.writeInt(results.size());
            for (double[] values : results) {
                replies.writeInt(values.length);
                for (double value : values) replies.writeDouble(value);
            }
            replies.flush();
        } catch (IOException parentGone) {
            Runtime.getRuntime().halt(0);
        }
    }

    /** The words are a command, a model's name, the rows' layout, a Weka class and its options. */
    static List<double[]> answer(String[] words, Deque<double[]> arrays) throws Exception {
        switch (words[0]) {
            case "fit":
                return fit(words, arrays);
            case "predict":
            case "distribution":
                return predict(words, arrays);
            case "describe":
                return describe(models.get(words[1]));
            case "drop":
                models.remove(words[1]);
                System.gc();
                return List.of();
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    /** Takes each column's number of nominal values (0 if numeric), then the rows. */
    static List<double[]> fit(String[] words, Deque<double[]> arrays) throws Exception {
        Model model = new Model();
        String[] options = Arrays.copyOfRange(words, 4, words.length);
        model.weka = Utils.forName(Object.class, words[3], options);
        model.header = header(arrays.remove());
        boolean classifies = model.weka instanceof Classifier;
        if (classifies) model.header.setClassIndex(model.header.numAttributes() - 1);
        Instances rows = rows(model.header, words[2], arrays);

        Log log = new Log();
        System.setOut(log);
        System.setErr(log);
        Meter meter = new Meter();
        if (classifies) ((Classifier) model.weka).buildClassifier(rows);
        else ((Clusterer) model.weka).buildClusterer(rows);
        double[] cost = meter.read();

        model.iterationsLogged = log.iterations;
        models.put(words[1], model);
        return List.of(cost);
    }

    static List<double[]> predict(String[] words, Deque<double[]> arrays) throws Exception {
        Model model = models.get(words[1]);
        Instances rows = rows(model.header, words[2], arrays);
        boolean distribution = words[0].equals("distribution");
        int width = distribution ? rows.numClasses() : 1;
        double[] answers = new double[rows.numInstances() * width];

        Meter meter = new Meter();
        for (int i = 0; i < rows.numInstances(); i++) {
            Instance row = rows.instance(i);
            if (model.weka instanceof Clusterer) {
                answers[i] = ((Clusterer) model.weka).clusterInstance(row);
            } else if (distribution) {
                double[] shares = ((Classifier) model.weka).distributionForInstance(row);
                System.arraycopy(shares, 0, answers, i * width, width);
            } else {
                answers[i] = ((Classifier) model.weka).classifyInstance(row);
            }
        }
        return List.of(meter.read(), answers);
    }

    /** Seconds, and the heap's growth in bytes, since it was made. */
    static class Meter {
        final List<MemoryPoolMXBean> pools = new ArrayList<>();
        long baseline, start;

        Meter() {
            System.gc();
            for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
                if (pool.getType() != MemoryType.HEAP) continue;
                pool.resetPeakUsage();
                baseline += pool.getUsage().getUsed();
                pools.add(pool);
            }
            start = System.nanoTime();
        }

        double[] read() {
            double seconds = (System.nanoTime() - start) / 1e9;
            long peak = 0;
            for (MemoryPoolMXBean pool : pools) peak += pool.getPeakUsage().getUsed();
            return new double[] {seconds, Math.max(0, peak - baseline)};
        }
    }

    /** Columns and nominal values are named by their positions. */
    static Instances header(double[] valueCounts) {
        FastVector attributes = new FastVector();
        for (int column = 0; column < valueCounts.length; column++) {
            FastVector values = new FastVector();
            for (int value = 0; value < valueCounts[column]; value++) values.addElement("" + value);
            String name = "" + column;
            attributes.addElement(
                values.size() == 0 ? new Attribute(name) : new Attribute(name, values));
        }
        return new Instances("rows", attributes, 0);
    }

    /** Takes the weights, then each row: its values and, if sparse, their columns. */
    static Instances rows(Instances header, String layout, Deque<double[]> arrays) {
        double[] weights = arrays.remove();
        Instances rows = new Instances(header, weights.length);
        for (double weight : weights) {
            double[] values = arrays.remove();
            if (layout.equals("dense")) {
                rows.add(new Instance(weight, values));
            } else {
                int[] columns = Arrays.stream(arrays.remove()).mapToInt(at -> (int) at).toArray();
                rows.add(new SparseInstance(weight, values, columns, header.numAttributes()));
            }
        }
        return rows;
    }

    /** What mlbench needs to compute its own objective. Weka has no getters for much of it. */
    static List<double[]> describe(Model model) throws Exception {
        if (model.weka instanceof SimpleKMeans) return clustering((SimpleKMeans) model.weka);
        if (model.weka instanceof SMO) return supportVectors((SMO) model.weka);
        if (model.weka instanceof SMOreg) return signedAlphas((SMOreg) model.weka);
        return coefficients((Logistic) model.weka, model.iterationsLogged);
    }

    /** The iterations, the labels, then each centre. */
    static List<double[]> clustering(SimpleKMeans kmeans) throws Exception {
        List<double[]> results = new ArrayList<>();
        results.add(new double[] {(Integer) field(kmeans, "m_Iterations")});
        results.add(Arrays.stream(kmeans.getAssignments()).asDoubleStream().toArray());
        Instances centres = kmeans.getClusterCentroids();
        for (int i = 0; i < centres.numInstances(); i++) {
            results.add(centres.instance(i).toDoubleArray());
        }
        return results;
    }

    /** For each pair of classes: the signed alphas, then the vectors as CSR's three arrays. */
    static List<double[]> supportVectors(SMO smo) throws Exception {
        List<double[]> results = new ArrayList<>();
        Object[][] pairs = (Object[][]) field(smo, "m_classifiers");
        for (int first = 0; first < pairs.length; first++) {
            for (int second = first + 1; second < pairs.length; second++) {
                Object pair = pairs[first][second];
                double[] alphas = (double[]) field(pair, "m_alpha");
                if (alphas == null) continue; // one of the classes has no weight
                double[] signs = (double[]) field(pair, "m_class");
                Instances rows = (Instances) field(pair, "m_data");
                var signed = DoubleStream.builder();
                var values = DoubleStream.builder();
                var columns = DoubleStream.builder();
                var starts = DoubleStream.builder().add(0);
                int stored = 0;
                for (int i = 0; i < alphas.length; i++) {
                    if (alphas[i] == 0) continue;
                    Instance row = rows.instance(i);
                    for (int at = 0; at < row.numValues(); at++) {
                        if (row.index(at) == rows.classIndex() || row.valueSparse(at) == 0) continue;
                        values.add(row.valueSparse(at));
                        columns.add(row.index(at));
                        stored++;
                    }
                    signed.add(alphas[i] * signs[i]);
                    starts.add(stored);
                }
                for (var part : List.of(signed, values, columns, starts)) {
                    results.add(part.build().toArray());
                }
            }
        }
        return results;
    }

    /** One for each training row. */
    static List<double[]> signedAlphas(SMOreg smo) {
        double[] up = smo.getRegOptimizer().m_alpha, down = smo.getRegOptimizer().m_alphaStar;
        double[] signed = new double[up.length];
        Arrays.setAll(signed, i -> up[i] - down[i]);
        return List.of(signed);
    }

    /** The iterations, the columns that Weka kept, the intercepts, then each column's weights. */
    static List<double[]> coefficients(Logistic logistic, int iterations) throws Exception {
        Instances kept = ((Filter) field(logistic, "m_AttFilter")).getOutputFormat();
        double[] columns = new double[kept.numAttributes() - 1];
        for (int i = 0; i < columns.length; i++) {
            columns[i] = Integer.parseInt(kept.attribute(i).name());
        }
        List<double[]> results = new ArrayList<>(List.of(new double[] {iterations}, columns));
        results.addAll(Arrays.asList(logistic.coefficients()));
        return results;
    }

    static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
