<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns="http://tizen.org/ns/packages" package="org.tizen.example.TizenGCTest" version="1.0.0" api-version="5.5">
  <profile name="common" />
  <ui-application appid="org.tizen.example.TizenGCTest" exec="TizenGCTest.dll" type="dotnet" multiple="false" taskmanage="true" nodisplay="false">
    <label>TizenGCTest</label>
    <icon>TizenGCTest.png</icon>
    <metadata key="http://tizen.org/metadata/prefer_dotnet_aot" value="true" />
  </ui-application>
  <privileges>
    <privilege>http://tizen.org/privilege/display</privilege>
    <privilege>http://tizen.org/privilege/internet</privilege>
  </privileges>
</manifest>
