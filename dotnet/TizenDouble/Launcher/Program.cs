// Starts an unpacked package as Tizen's launcher does, with the test double as the platform.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Xml.Linq;

if (args.Length != 2)
{
    Console.Error.WriteLine("usage: dotnet TizenLauncher.dll PACKAGE_ROOT DATA_FOLDER");
    return 2;
}

string root = Path.GetFullPath(args[0]);
AppDomain.CurrentDomain.SetData("Tizen.PackageRoot", root);
AppDomain.CurrentDomain.SetData("Tizen.DataFolder", Directory.CreateDirectory(args[1]).FullName);
string manifest = Path.Combine(root, "tizen-manifest.xml");
string exec = File.Exists(manifest)
    ? XDocument.Load(manifest).Descendants().First(element => element.Name.LocalName == "ui-application").Attribute("exec").Value
    : "TizenGCTest.dll";
MethodInfo main = Assembly.LoadFrom(Path.Combine(root, "bin", exec)).EntryPoint;
return main.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [Array.Empty<string>()], null) is int status ? status : 0;
