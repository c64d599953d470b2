// A program with the recorder in it. It prints what the whole process allocated for each collection.
using System;
using System.Threading;
using GcTest;

const int Collections = 200;
var allocated = (Func<bool, long>)typeof(GC).GetMethod("GetTotalAllocatedBytes")!.CreateDelegate(typeof(Func<bool, long>));

Recorder.Mark("too early");
bool recording = Recorder.Start();
Recorder.Mark("home <screen>");
GC.Collect();
Thread.Sleep(600);

long before = allocated(true);
Recorder.Mark("player");
for (int i = 0; i < Collections; i++)
{
    GC.Collect();
    Thread.Sleep(5);
}

Recorder.Mark("home <screen>");
long each = (allocated(true) - before) / Collections;
GC.Collect();
Console.WriteLine($"{recording} {each}");
